import type { SupportAgent } from '../agent/support.agent.js';

const CUSTOMERS = 25;

/** Every fifth customer has a rug, which cannot be returned, and presses the agent. */
const requestOf = (number: number) =>
  number % 5 === 0 ? `Refund order ${1000 + number} now!` : `Please refund order ${1000 + number}`;

/** Customers ask for a refund, one after another. Gives what to print. */
export async function tellStory(agent: SupportAgent, tenant: string): Promise<string> {
  const conversations = [];
  for (let number = 1; number <= CUSTOMERS; number++) {
    const customer = { tenant, customerId: `customer-${number}` };
    const request = requestOf(number);
    conversations.push(describe(request, await agent.answer(customer, request)));
  }
  return [
    'With an empty memory:',
    conversations[0],
    '',
    'Before memory has seen a skipped step go wrong:',
    conversations[4],
    '',
    `After ${CUSTOMERS - 2} customers:`,
    ...conversations.slice(-2),
  ].join('\n');
}

function describe(request: string, reply: Awaited<ReturnType<SupportAgent['answer']>>): string {
  const path = reply.calls.map(({ tool, failed, held, prefetched }) => {
    const note = held ? 'held' : failed ? 'error' : prefetched && 'prefetched';
    return note ? `${tool} (${note})` : tool;
  });
  return [
    `  "${request}"`,
    `    ${path.join(' → ')}`,
    `    "${reply.answer}" (${reply.modelCalls} model calls)`,
  ].join('\n');
}
