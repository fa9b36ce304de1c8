import { gate, play, useReplicas } from '../agent/agent-app.js';
import { newScope } from '../support/fixtures.js';

export const ASKED = 'please refund my order A-1001';

/**
 * Gives a function that makes runs, in a scope where `find_order` is prefetched for the order that the
 * user names, `refund` needs `check_policy`, and `complain` needs `find_order`. Those runs teach nothing.
 */
export function useRules() {
  const boot = useReplicas();
  const scope = newScope();
  let taught;
  async function teach() {
    const app = await boot();
    for (let number = 2000; number < 2012; number++) {
      const input = { orderId: `A-${number}` };
      const steps = [{ tool: 'find_order', input, output: 'found' }];
      const question = ASKED.replace('A-1001', input.orderId);
      await play(app, { scope, subjectId: String(number) }, steps, { question });
    }
    await app.memory.addCheck({
      scope,
      tool: 'refund',
      needs: 'check_policy',
      argument: 'orderId',
    });
    await app.memory.addCheck({ scope, tool: 'complain', needs: 'find_order' });
  }
  return async function setUp(options = { prefetch: ['find_order'] }) {
    await (taught ??= teach());
    const app = await boot({ capture: false, ...options });
    return () => app.agent.run({ scope });
  };
}

/** A tool's function that answers only once it has been called twice. */
export function meeting() {
  const both = gate();
  let calls = 0;
  return () => {
    if (++calls === 2) both.open('found');
    return both.opened;
  };
}

/** Makes the time limit of a prefetched call run out as soon as `hasStarted` settles. */
export function expireLimit(jest, hasStarted) {
  const { setTimeout } = globalThis;
  const spy = jest.spyOn(globalThis, 'setTimeout').mockImplementation((callback, ms, ...rest) => {
    if (ms === 10_000) void hasStarted.then(callback);
    return setTimeout(callback, ms, ...rest);
  });
  void hasStarted.then(() => spy.mockRestore());
}
