import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { play, QUESTION, stepsOf, TOOLS, useReplicas } from '../agent/agent-app.js';
import { converse, customer, LOOK_UPS, readsOrders, teach } from '../rules/prefetch-shop.js';
import { newScope } from '../support/fixtures.js';
import { filesIn, useFolders } from './support.js';

const bootReplica = useReplicas();
const newFolder = useFolders();

/** `scope` is a child of `company`, or else `company` itself. */
async function setUp(isChild) {
  const company = newScope();
  const scope = isChild ? newScope() : company;
  const options = { checks: true, prefetch: LOOK_UPS };
  const app = await bootReplica(options, { parentScope: (of) => (of === scope ? company : null) });
  const apply = async (folder) => unwrap(await app.memory.apply({ scope: company, folder }));
  return { app, company, scope, apply };
}

describe.each([
  ['in a child', true],
  ['where it was applied', false],
])('a learned rule of a playbook, %s,', (_, isChild) => {
  it('prefetches on the first turn, and stops where the agent does not use it', async () => {
    const { app, scope, apply } = await setUp(isChild);
    const folder = await newFolder();
    unwrap(await app.memory.pull({ scope: await teach(app), folder }));
    expect((await filesIn(folder))['playbook.yaml']).not.toMatch(/zq|subjects|runs|weights/i);
    await apply(folder);

    const { prefetched, modelCalls } = await converse(app, scope, customer(100));
    expect([prefetched, modelCalls]).toEqual([readsOrders(customer(100)).flat(), 1]);

    for (const who of [1, 2, 3, 4, 5, 6].map(customer)) {
      await converse(app, scope, who, { wanted: readsOrders(who).slice(0, 2), callable: [] });
    }
    const later = await converse(app, scope, customer(100), { wanted: [] });
    expect(later.prefetched.map(({ tool }) => tool)).toEqual(['sign_in', 'get_account']);
    expect((await apply(folder)).changes).toEqual([]);
  });

  it.each([
    ['learned', false],
    ['approved', true],
  ])('holds a call until runs succeed without it, or for good: %s', async (status, staysHeld) => {
    const { app, scope, apply } = await setUp(isChild);
    const rules = `checks: [{ tool: refund, needs: check_policy, status: ${status} }]`;
    const folder = await newFolder({ 'playbook.yaml': rules });
    await apply(folder);
    async function isHeld() {
      const run = app.agent.run({ scope });
      await run.begin({ question: QUESTION, tools: TOOLS });
      const hold = await run.check(stepsOf('refund')[0][0], []);
      run.end({ status: 'aborted' });
      return hold !== undefined;
    }

    for (const subjectId of ['ada', 'ada', 'ada', 'bob']) {
      await play(app, { scope, subjectId }, ['refund']);
    }
    expect(await isHeld()).toBe(true);
    await play(app, { scope, subjectId: 'cy' }, ['refund']);
    expect(await isHeld()).toBe(staysHeld);
    expect((await apply(folder)).changes).toEqual([]);
  });
});
