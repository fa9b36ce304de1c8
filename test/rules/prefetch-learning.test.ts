import { text } from 'node:stream/consumers';
import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useReplicas } from '../agent/agent-app.js';
import {
  askAbout,
  converse,
  customer,
  LOOK_UPS,
  lookUpRules,
  readsOrders,
  resultOf,
  teach,
  TOOLS,
} from './prefetch-shop.js';

const replica = useReplicas();
const boot = (options = {}) => replica({ prefetch: LOOK_UPS, ...options });

describe('what prefetch learns from', () => {
  it('is never one or two subjects, however often they come', async () => {
    const app = await boot();
    const scope = await teach(app, (_, n) => ({ input: { subjectId: String(n % 2) } }), 12);
    expect(await lookUpRules(app, scope)).toEqual([]);
    await converse(app, scope, customer(12));
    expect(await lookUpRules(app, scope)).toHaveLength(3);
  });

  it('does not let one subject undo a rule', async () => {
    const app = await boot();
    const heavy = (who) => ({
      input: { subjectId: 'heavy' },
      wanted: readsOrders(who).slice(0, 2),
    });
    const scope = await teach(app, (who, n) => (n < 6 ? {} : heavy(who)), 18);
    expect((await converse(app, scope, customer(100))).modelCalls).toBe(1);
  });

  it('is not its own calls, and a failed one is no error of the agent', async () => {
    const app = await boot();
    const scope = await teach(app);
    const before = await lookUpRules(app, scope);
    const execute = (call, who) =>
      call.tool === 'get_order' ? { error: 'The order was not found' } : resultOf(call, who);
    for (const who of [100, 101, 102, 103].map(customer)) {
      const { prefetched, report } = await converse(app, scope, who, { execute });
      expect(prefetched).toHaveLength(4);
      const { record } = unwrap(
        await app.executions.get({ scope, executionId: report.executionId }),
      );
      expect(record.steps.filter(({ failed }) => failed)).toEqual([]);
    }
    expect(await lookUpRules(app, scope)).toEqual(before);
    expect(unwrap(await app.store.listLessons({ scope })).items).toEqual([]);
  });

  it('holds no value, no word, and no key of a result that is not in a rule', async () => {
    const app = await boot();
    const execute = (call, who) => ({
      ...resultOf(call, who),
      [`zq${'x'.repeat(who.orders[0].at(-1))}`]: 'a',
    });
    const scope = await teach(app, ({ email }) => ({ question: `Zqword? I am ${email}`, execute }));
    const rowsOf = (table) =>
      app.dataSource.query(`SELECT t::text AS row FROM mnemosyne.${table} t WHERE scope = $1`, [
        scope,
      ]);
    const [facts, rules] = [await rowsOf('run_facts'), await rowsOf('rules')];
    expect([facts.length, rules.length]).toEqual([6, 3]);
    const dump = JSON.stringify([facts, rules]);
    expect(dump).not.toMatch(/zqword|zq\d@|zq_account|ZQ-\d{4}|zq-open|zq-note|zqxx|example/i);
    expect(JSON.stringify(facts)).not.toMatch(/orders|status/);
  });

  it.each([
    ['jane_roe', 'no subject', 0],
    ['jane_roe', 'three subjects', 1],
    ['openOrders', 'no subject', 1],
  ])('is the key %s in runs of %s, only if it cannot be one person', async (key, of, rules) => {
    const app = await boot();
    const execute = (call, who) =>
      call.tool === 'get_account' ? { [key]: who.orders } : resultOf(call, who);
    const input = of === 'no subject' ? { subjectId: undefined } : {};
    const scope = await teach(app, () => ({ execute, input }), 3);
    const exported = await text(unwrap(await app.store.exportScope({ scope })));
    expect(exported.split('\n').filter((line) => line.includes(key))).toHaveLength(rules);
  });

  it.each([
    ['a subject', {}],
    ['no subject', { subjectId: undefined }],
  ])('is each conversation once, whatever its turns, with %s and no task', async (_, input) => {
    const app = await boot();
    // These end after a turn with the same words as the others' first.
    const scope = await teach(app, () => ({ input }), 3);
    for (const who of [3, 4].map(customer)) {
      const history = [];
      for (const question of [askAbout(who), 'When do you close?', 'Thanks']) {
        const wanted = [readsOrders(who), [[{ tool: 'get_hours', input: {} }]], []][history.length];
        const turn = { input, question, wanted, opening: { history }, callable: [] };
        history.push({ question, steps: (await converse(app, scope, who, turn)).steps });
      }
    }
    const counts = (await lookUpRules(app, scope)).map(({ evidence }) => evidence.runs);
    expect(counts).toEqual([5, 5, 5]);
  });

  it('takes a key that differs from result to result for a value, which a look-up may pass', async () => {
    const app = await boot();
    const execute = (call, who) =>
      call.tool === 'get_account'
        ? { orders: Object.fromEntries(who.orders.map((id) => [id, { open: true }])) }
        : resultOf(call, who);
    const scope = await teach(app, () => ({ execute }));
    expect((await converse(app, scope, customer(100), { execute })).modelCalls).toBe(1);
  });
});

describe('with an agent that reads a long list one by one, prefetch', () => {
  const withOrders = (who) => ({
    ...who,
    orders: Array.from({ length: 12 }, (_, n) => `${who.orders[0]}-${n}`),
  });
  const reading = (someone) => {
    const who = withOrders(someone);
    const calls = [...readsOrders(who).flat(), { tool: 'get_hours', input: {} }];
    return { who, wanted: calls.map((call) => [call]) };
  };
  const { who, wanted } = reading(customer(100));

  it('reads all of it', async () => {
    const app = await boot();
    const { modelCalls } = await converse(app, await teach(app, reading), who, { wanted });
    expect(modelCalls).toBe(1);
  });

  it('leaves the look-up that follows it until that is nearly due', async () => {
    const app = await boot();
    const options = { wanted, callable: ['get_hours'] };
    const { steps } = await converse(app, await teach(app, reading), who, options);
    expect(steps.findIndex(([call]) => call.prefetched)).toBeGreaterThan(5);
  });
});

describe('the conversations without prefetch', () => {
  it('are one in twenty, in all their turns', async () => {
    const app = await boot();
    const scope = await teach(app);
    const isWithout = async (subjectId, opening) => {
      const run = app.agent.run({ scope, subjectId });
      run.open({ tools: TOOLS, ...opening });
      const calls = await run.prefetch([]);
      run.end({ status: 'aborted' });
      return calls.length === 0;
    };
    const without = [];
    for (const { subjectId, email } of Array.from({ length: 200 }, (_, n) => customer(n))) {
      const question = `Where are my orders? I am ${email}`;
      if (await isWithout(subjectId, { question })) without.push({ subjectId, question });
    }
    expect(without.length).toBeGreaterThan(3);
    expect(without.length).toBeLessThan(20);
    for (const { subjectId, question } of without) {
      const later = { history: [{ question }], question: 'Or try zq@example.com' };
      expect(await isWithout(subjectId, later)).toBe(true);
    }
  });

  it('stop a rule that no longer pays, and the others go on', async () => {
    const app = await boot();
    const scope = await teach(app, undefined, 30);
    const fires = async () =>
      (await lookUpRules(app, scope)).some(({ tool }) => tool === 'get_order');

    let [runs, unaided] = [0, 0];
    while ((await fires()) && runs < 300) {
      const who = customer(100 + runs++);
      const turn = await converse(app, scope, who, { wanted: readsOrders(who).slice(0, 2) });
      if (turn.prefetched.length === 0) unaided++;
    }
    expect({ runs, unaided }).toEqual({ runs: 125, unaided: 6 });
    const { prefetched } = await converse(app, scope, customer(1_000), { wanted: [] });
    expect(prefetched.map(({ tool }) => tool)).toEqual(['sign_in', 'get_account']);

    for (let n = 0; n < 12; n++) await converse(app, scope, customer(2_000 + n));
    expect(await fires()).toBe(true);
  });
});
