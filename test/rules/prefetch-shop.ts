import { unwrap } from 'nestjs-mnemosyne';
import { newScope } from '../support/fixtures.js';

export const TOOLS = {
  sign_in: ['email'],
  get_account: ['accountId'],
  get_order: ['orderId', 'view', 'withItems'],
  get_invoice: ['orderId'],
  get_hours: [],
  cancel_order: ['orderId'],
};
export const LOOK_UPS = ['sign_in', 'get_account', 'get_order', 'get_invoice', 'get_hours'];

/** Each customer has values of their own, which all hold "zq". */
export const customer = (n) => ({
  subjectId: `customer-${n}`,
  email: `zq${n}@example.com`,
  accountId: `zq_account_${n}`,
  orders: [`ZQ-${1000 + n}`, `ZQ-${5000 + n}`],
});

export function resultOf({ tool, input }, { accountId, orders }) {
  if (tool === 'sign_in') return { accountId };
  if (tool === 'get_account') return { orders, [`${accountId.replace(/\d/g, 'x')}key`]: 'zq-note' };
  return { id: input.orderId ?? null, status: 'zq-open' };
}

/** The responses in which an agent reads a customer's account and orders. */
export const readsOrders = ({ email, accountId, orders }) => [
  [{ tool: 'sign_in', input: { email } }],
  [{ tool: 'get_account', input: { accountId } }],
  orders.map((orderId) => ({ tool: 'get_order', input: { orderId } })),
];

export const askAbout = ({ email }) => `Where are my orders? I am ${email}`;

/**
 * Drives one turn by hand. The model makes the calls of `wanted`, a response at a time, unless
 * memory has made them, and then answers.
 */
export async function converse({ agent }, scope, who, options = {}) {
  const { question = askAbout(who), wanted = readsOrders(who), execute = resultOf } = options;
  const run = agent.run({ scope, subjectId: who.subjectId, ...options.input });
  run.open({ question, tools: TOOLS, ...options.opening });
  const steps = [];
  const make = (calls) =>
    steps.push(calls.map((call) => ({ ...call, output: execute(call, who) })));
  const isMade = ({ tool, input }) =>
    steps
      .flat()
      .some((it) => it.tool === tool && JSON.stringify(it.input) === JSON.stringify(input));

  let modelCalls = 0;
  for (let isDone = false; !isDone; modelCalls++) {
    for (let calls; (calls = await run.prefetch(steps, options.callable)).length > 0;) make(calls);
    await run.advise(steps);
    const next = wanted
      .map((calls) => calls.filter((call) => !isMade(call)))
      .find((it) => it.length);
    if (next) make(next);
    isDone = !next;
  }
  run.end({ status: 'finished', steps, answer: 'Here you are.' });
  const report = await run.captured;
  const prefetched = steps.flat().filter((call) => call.prefetched);
  return {
    steps,
    modelCalls,
    report,
    prefetched: prefetched.map(({ tool, input }) => ({ tool, input })),
  };
}

/** Gives a new scope, in which the model has served some customers with no help. */
export async function teach(app, optionsOf = () => ({}), count = 6) {
  const scope = newScope();
  for (let n = 0; n < count; n++) {
    const { who = customer(n), ...options } = optionsOf(customer(n), n);
    await converse(app, scope, who, { ...options, callable: [] });
  }
  return scope;
}

export const lookUpRules = async ({ store }, scope) =>
  unwrap(await store.listRules({ scope, kind: 'prefetch' })).items;
