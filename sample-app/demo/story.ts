import type { SupportAgent } from '../agent/support.agent.js';

const REQUESTS = [
  'I want a refund for order 1001',
  'Please refund my order 1002',
  'Can you refund order 1003?',
  'I need order 1004 refunded',
];

/** Four customers ask for a refund, one after another. Gives what to print. */
export async function tellStory(agent: SupportAgent, tenant: string): Promise<string> {
  const lines = [];
  let beforeRefund;
  for (const [index, request] of REQUESTS.entries()) {
    const customerId = `customer-${index + 1}`;
    const { calls, advice } = await agent.answer({ tenant, customerId }, request);
    const path = calls.map(({ tool, failed }) => (failed ? `${tool} ✗` : tool));
    lines.push(`${request.padEnd(31)} ${path.join(' → ')}`);
    beforeRefund = advice[2];
  }
  const heading = 'What the model was told for the last customer, before its refund:';
  return [...lines, '', heading, '', beforeRefund ?? 'Nothing.'].join('\n');
}
