import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { copyScope, play, useReplicas } from '../agent/agent-app.js';
import { called, reply, user } from '../agent/chat-logs.js';
import { newScope } from '../support/fixtures.js';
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
const newcomer = customer(100);
const toolsOf = ({ prefetched }) => prefetched.map(({ tool }) => tool);
const withResult = (tool, output) => (call, who) =>
  call.tool === tool ? output : resultOf(call, who);

describe('prefetch', () => {
  it('makes the look-ups with the values of this conversation, so the model only answers', async () => {
    const app = await boot();
    const scope = await teach(app);
    const { prefetched, steps, modelCalls } = await converse(app, scope, newcomer);
    expect(prefetched).toEqual(readsOrders(newcomer).flat());
    expect([steps.length, modelCalls]).toEqual([3, 1]);
    expect((await lookUpRules(app, scope)).map(({ description }) => description)).toContain(
      'Looks up get_order with orderId from orders[] in the result of get_account. It waits for ' +
        'get_account, and for sign_in. The agent made this call in 6 of the 6 recent runs that could.',
    );
  });

  it('hints at no look-up that it may have made itself', async () => {
    const [off, on] = [await boot({ prefetch: [] }), await boot()];
    const scope = await teach(off, () => ({}), 12);
    const hintOf = async ({ agent }) => {
      const run = agent.run({ scope, subjectId: newcomer.subjectId });
      run.open({ question: askAbout(newcomer), tools: TOOLS });
      const [[signIn]] = readsOrders(newcomer);
      return run.advise([[{ ...signIn, output: resultOf(signIn, newcomer) }]]);
    };
    expect(await hintOf(off)).toContain('At this point, similar runs called get_account');
    expect(await hintOf(on)).not.toContain('At this point');
  });

  it('says of a rule on a tool that may act that it needs the option', async () => {
    const app = await boot();
    const cancels = ({ orders }) =>
      orders.map((orderId) => ({ tool: 'cancel_order', input: { orderId } }));
    const scope = await teach(app, (who) => ({ wanted: [...readsOrders(who), cancels(who)] }));
    const rule = (await lookUpRules(app, scope)).find(({ tool }) => tool === 'cancel_order');
    expect(rule.description).toContain('It fires only if prefetch lists this tool');
  });

  it.each([
    ["pat.o'neil@example.com", "pat.o'neil@example.com"],
    ['[pat@example.com](mailto:pat@example.com)', 'pat@example.com'],
  ])('reads %s as one whole address', async (typed, email) => {
    const app = await boot();
    const question = `Where are my orders? I am ${typed}`;
    const { prefetched } = await converse(
      app,
      await teach(app),
      { ...newcomer, email },
      { question },
    );
    expect(prefetched.flatMap(({ input }) => input.email ?? [])).toEqual([email]);
  });

  it.each([
    '- First name: Ann\n- Last name: Lee',
    'First Name: Ann / Last Name: Lee',
    '**Given name:** Ann, **Family name:** Lee',
  ])('takes no word of a label for a value, in %j', async (typed) => {
    const [app, tools] = [await boot({ prefetch: ['find_customer'] }), { find_customer: [] }];
    const scope = await teach(
      app,
      (_, n) => {
        const [first, last] = [`Fir${'s'.repeat(n)}`, `La${'t'.repeat(n)}`];
        const name = n % 3 ? `${first} ${last}` : typed.replace('Ann', first).replace('Lee', last);
        const wanted = [[{ tool: 'find_customer', input: { first, last } }]];
        return { question: `find me, ${name}`, wanted, opening: { tools } };
      },
      12,
    );
    const asked = {
      question: `find me, ${typed}\nHome town: none`,
      wanted: [],
      opening: { tools },
    };
    const { prefetched } = await converse(app, scope, customer(101), asked);
    expect(prefetched.map(({ input }) => input)).toEqual([{ first: 'Ann', last: 'Lee' }]);
  });

  it('learns without the option, and on another replica or in a copy fires only with it', async () => {
    const off = await boot({ prefetch: [] });
    const scope = await teach(off);
    expect(toolsOf(await converse(off, scope, newcomer))).toEqual([]);
    const [on, copy] = [await boot(), newScope()];
    await copyScope(on, scope, copy);
    expect((await converse(on, copy, newcomer)).modelCalls).toBe(1);
  });

  it('learns from logs, whose results are JSON text', async () => {
    const [app, scope] = [await boot(), newScope()];
    for (const who of [0, 1, 2].map(customer)) {
      const messages = readsOrders(who)
        .flat()
        .flatMap((call, id) => [
          {
            role: 'assistant',
            tool_calls: [
              { id: `${id}`, function: { name: call.tool, arguments: JSON.stringify(call.input) } },
            ],
          },
          { role: 'tool', tool_call_id: `${id}`, content: JSON.stringify(resultOf(call, who)) },
        ]);
      messages.unshift({ role: 'user', content: askAbout(who) });
      await app.agent.learn({ scope, messages, success: true });
    }
    expect((await converse(app, scope, newcomer)).modelCalls).toBe(1);
  });

  it('lets the request decide which look-up is needed', async () => {
    const app = await boot();
    const asks = {
      get_order: ['Has my parcel shipped', 'Track the parcel please', 'When is the parcel coming'],
      get_invoice: ['I need the invoice', 'Send me an invoice copy', 'The invoice has a mistake'],
    };
    const asking = (tool, words, { orders: [orderId] }) => ({
      question: `${words}, for ${orderId}`,
      wanted: [[{ tool, input: { orderId } }]],
    });
    const scope = await teach(
      app,
      (who, n) => {
        const tool = Object.keys(asks)[n % 2];
        return asking(tool, asks[tool][n % 3], who);
      },
      18,
    );
    const fetchedFor = async (tool, words) =>
      toolsOf(await converse(app, scope, newcomer, asking(tool, words, newcomer)));
    expect(await fetchedFor('get_order', 'My parcel is late')).toEqual(['get_order']);
    expect(await fetchedFor('get_invoice', 'Where can I find my invoice')).toEqual(['get_invoice']);
  });

  const WAYS = {
    turns: (app, scope, who, asked) => converse(app, scope, who, { ...asked, callable: [] }),
    async tasks(app, scope, who, asked) {
      const task = who.subjectId;
      await converse(app, scope, who, { ...asked, callable: [], input: { task } });
      await app.agent.finishTask({ scope, task, outcome: { success: true } });
    },
    logs(app, scope, { subjectId }, { question, wanted }) {
      const calls = wanted.flat().flatMap(({ tool, input }) => called(tool, 'nine', input));
      const messages = [user(question), ...calls, reply()];
      return app.agent.learn({ scope, subjectId, messages, tools: TOOLS, success: true });
    },
  };

  it.each(Object.keys(WAYS))(
    'learns from %s with no call that a look-up is not for every request',
    async (way) => {
      const [app, scope] = [await boot(), newScope()];
      const hours = {
        question: 'When are you open today',
        wanted: [[{ tool: 'get_hours', input: {} }]],
      };
      const joke = { question: 'Tell me a funny joke', wanted: [] };
      for (let n = 0; n < 16; n++) await WAYS[way](app, scope, customer(n), n % 2 ? hours : joke);
      expect(toolsOf(await converse(app, scope, newcomer, hours))).toEqual(['get_hours']);
      expect(toolsOf(await converse(app, scope, newcomer, joke))).toEqual([]);
    },
  );

  it('takes an argument from the system message, also a number', async () => {
    const app = await boot();
    const signedIn = (accountId) => ({
      question: 'Show my account',
      opening: { system: `You serve a shop. The customer has account ${accountId}.` },
      wanted: [[{ tool: 'get_account', input: { accountId } }]],
    });
    const scope = await teach(app, (_, n) => signedIn(70_000 + n));
    const { prefetched } = await converse(app, scope, newcomer, signedIn(81_234));
    expect(prefetched).toEqual([{ tool: 'get_account', input: { accountId: 81_234 } }]);
  });

  it('goes on in a later turn of a task', async () => {
    const app = await boot();
    const scope = await teach(app);
    const [input, wanted] = [{ task: 'T-1' }, readsOrders(newcomer)];
    const first = { input, wanted: wanted.slice(0, 1), callable: [] };
    const { steps } = await converse(app, scope, newcomer, first);
    const opening = { history: [{ question: askAbout(newcomer), steps }] };
    const second = { input, opening, question: 'Go on', wanted: wanted.slice(1) };
    const { prefetched } = await converse(app, scope, newcomer, second);
    expect(prefetched).toEqual(wanted.slice(1).flat());
  });
});

describe('prefetch never', () => {
  it('signs in with a further address that a signed-in user names', async () => {
    const app = await boot();
    const scope = await teach(app);
    const { steps } = await converse(app, scope, newcomer);
    const opening = { history: [{ question: askAbout(newcomer), steps }] };
    const question = 'Where are my orders? Send them to ann@example.com';
    const later = await converse(app, scope, newcomer, { opening, question, wanted: [] });
    expect(later.prefetched).toEqual([]);
  });

  it('calls a tool that is not listed, that the agent lacks, or that is not callable now', async () => {
    const app = await boot({ prefetch: ['sign_in', 'get_account'] });
    const cancels = (who) => ({
      wanted: [
        ...readsOrders(who),
        who.orders.map((orderId) => ({ tool: 'cancel_order', input: { orderId } })),
      ],
    });
    const scope = await teach(app, cancels);
    const fetched = async (options) =>
      toolsOf(await converse(app, scope, newcomer, { ...cancels(newcomer), ...options }));
    const { get_account: _, ...fewer } = TOOLS;

    expect((await lookUpRules(app, scope)).map(({ tool }) => tool)).toContain('cancel_order');
    expect(await fetched({ callable: Object.keys(TOOLS) })).toEqual(['sign_in', 'get_account']);
    expect(await fetched({ opening: { tools: fewer }, callable: LOOK_UPS })).toEqual(['sign_in']);
    expect(await fetched({ opening: { activeTools: ['sign_in'] } })).toEqual(['sign_in']);
    expect(await fetched({ callable: ['get_account'] })).toEqual(['get_account']);
  });

  it('uses a value from another run, however many runs share it', async () => {
    const app = await boot();
    const famous = { tool: 'get_order', input: { orderId: 'ZQ-7777' } };
    const scope = await teach(app, () => ({ wanted: [[famous]] }), 12);
    expect(await lookUpRules(app, scope)).toEqual([]);
    expect(toolsOf(await converse(app, scope, newcomer))).toEqual([]);
  });

  it('passes a constant other than a boolean, unless the schema of this run lists it', async () => {
    const app = await boot();
    const listing = (...views) => ({
      get_order: {
        properties: { view: { anyOf: [{ $ref: '#/$defs/view' }, { type: 'null' }] } },
        $defs: { view: { enum: views } },
      },
    });
    const asking = ({ orders: [orderId] }, schemas) => ({
      question: `Where is ${orderId}?`,
      opening: { schemas },
      wanted: [[{ tool: 'get_order', input: { orderId, view: 'full', withItems: true } }]],
    });
    const fetched = async (scope, schemas) =>
      (await converse(app, scope, newcomer, asking(newcomer, schemas))).prefetched;
    const scope = await teach(app, (who) => asking(who, listing('brief', 'full')));

    expect(await fetched(scope, listing('full'))).toEqual(asking(newcomer).wanted[0]);
    expect(await fetched(scope, listing('brief'))).toEqual([]);
    expect(await fetched(scope, undefined)).toEqual([]);
    expect(await lookUpRules(app, await teach(app, (who) => asking(who)))).toEqual([]);
  });

  it('learns a constant from a log, unless the definitions of its tools list it', async () => {
    const app = await boot();
    const rulesWith = async (view) => {
      const scope = newScope();
      const tools = [{ name: 'get_order', parameters: { properties: { view } } }];
      const call = { id: '1', function: { name: 'get_order', arguments: '{"view":"full"}' } };
      for (const n of [1, 2, 3]) {
        const messages = [
          { role: 'user', content: `Show order ${n}` },
          { role: 'assistant', tool_calls: [call] },
          { role: 'tool', tool_call_id: '1', content: 'open' },
        ];
        await app.agent.learn({ scope, tools, messages, success: true });
      }
      return lookUpRules(app, scope);
    };
    expect(await rulesWith({ type: 'string' })).toEqual([]);
    expect(await rulesWith({ enum: ['full'] })).toMatchObject([
      { arguments: { view: { value: 'full' } } },
    ]);
  });

  it('makes a call that no longer suits its tool', async () => {
    const app = await boot();
    const scope = await teach(app);
    for (const opening of [
      { tools: { ...TOOLS, sign_in: ['address'] } },
      { schemas: { sign_in: { required: ['email', 'code'] } } },
    ]) {
      expect(toolsOf(await converse(app, scope, newcomer, { opening }))).not.toContain('sign_in');
    }
  });

  describe('looks up before a sign-in', () => {
    const tools = { ...TOOLS, sign_in_by_phone: ['phone'] };
    const asking = ({ email, orders: [orderId] }, tool = 'sign_in') => ({
      question: `Where is ${orderId}? I am ${email}`,
      opening: { tools },
      wanted: [[{ tool, input: { email } }], [{ tool: 'get_order', input: { orderId } }]],
    });

    it.each([
      ['one way', () => 'sign_in'],
      ['either of two ways', (n) => (n % 2 ? 'sign_in' : 'sign_in_by_phone')],
    ])('that runs make in %s', async (_, wayOf) => {
      const app = await boot({ prefetch: ['get_order'] });
      const scope = await teach(app, (who, n) => asking(who, wayOf(n)));
      const after = async (signIn) => {
        const run = app.agent.run({ scope });
        run.open({ question: asking(newcomer).question, tools });
        const calls = await run.prefetch(
          signIn ? [[{ tool: 'sign_in', input: {}, ...signIn }]] : [],
        );
        run.end({ status: 'aborted' });
        return calls.length;
      };
      expect(await after(undefined)).toBe(0);
      expect(await after({ failed: true })).toBe(0);
      expect(await after({ refused: true })).toBe(0);
      expect(await after({ output: { error: 'no such customer' } })).toBe(0);
      expect(await after({ output: false })).toBe(0);
      expect(await after({ output: true })).toBe(1);

      // The next turn has no history, so only the task's record shows how the sign-in went.
      const inNextTurn = async (output) => {
        const input = { scope, task: `answered ${output}` };
        await play(app, input, [{ tool: 'sign_in', input: {}, output }], { tools });
        const run = app.agent.run(input);
        run.open({ question: asking(newcomer).question, tools });
        return (await run.prefetch([])).length;
      };
      expect([await inNextTurn(false), await inNextTurn(true)]).toEqual([0, 1]);
    });
  });

  it('signs in after a gap in the history, which may hide a sign-in', async () => {
    const app = await boot();
    const opening = { hasGap: true };
    expect(toolsOf(await converse(app, await teach(app), newcomer, { opening }))).toEqual([]);
  });

  it('makes a call that a check would hold', async () => {
    const app = await boot();
    const scope = await teach(app);
    unwrap(await app.memory.addCheck({ scope, tool: 'get_order', needs: 'get_hours' }));
    expect(toolsOf(await converse(app, scope, newcomer))).toEqual(['sign_in', 'get_account']);
  });

  it('repeats a call of this turn or an earlier one, also one that failed or was not made', async () => {
    const app = await boot();
    const scope = await teach(app);
    const execute = withResult('get_order', { error: 'try again' });
    const first = await converse(app, scope, newcomer, { execute });
    expect(first.prefetched).toHaveLength(4);
    const opening = { history: [{ question: askAbout(newcomer), steps: first.steps }] };
    expect(toolsOf(await converse(app, scope, newcomer, { opening, wanted: [] }))).toEqual([]);

    const run = app.agent.run({ scope });
    run.open({ question: askAbout(newcomer), tools: TOOLS });
    expect([await run.prefetch([]), await run.prefetch([])]).toMatchObject([[{}], []]);
    run.end({ status: 'aborted' });
  });

  it('repeats a call that the history of a task no longer shows', async () => {
    const app = await boot();
    const scope = await teach(app);
    const input = { task: 'T-1' };
    expect(toolsOf(await converse(app, scope, newcomer, { input }))).toHaveLength(4);
    expect(toolsOf(await converse(app, scope, newcomer, { input, wanted: [] }))).toEqual([]);
  });

  it('follows results that lead on for ever', async () => {
    const app = await boot();
    const following = (orderId) => `ZQ-${Number(orderId.slice(3)) + 1}`;
    const execute = ({ input }) => ({ next: following(input.orderId) });
    const following24 = ({ orders: [orderId] }) => ({
      question: `Show the orders from ${orderId} on`,
      wanted: Array.from({ length: 24 }, (_, n) => [
        { tool: 'get_order', input: { orderId: `ZQ-${Number(orderId.slice(3)) + n}` } },
      ]),
      execute,
    });
    const scope = await teach(app, following24);
    const { prefetched } = await converse(app, scope, newcomer, {
      ...following24(newcomer),
      wanted: [],
    });
    expect(prefetched).toHaveLength(16);
  });

  it('goes on after an abort', async () => {
    const app = await boot();
    const [run, stop] = [app.agent.run({ scope: await teach(app) }), new AbortController()];
    run.open({ question: askAbout(newcomer), tools: TOOLS, signal: stop.signal });
    const [signIn] = await run.prefetch([]);
    stop.abort();
    expect(await run.prefetch([[{ ...signIn, output: resultOf(signIn, newcomer) }]])).toEqual([]);
  });

  it('fires a learned rule in the holdout, or a retired one', async () => {
    const [app, shadow] = [await boot(), await boot({ holdout: 1 })];
    const scope = await teach(app);
    const ruleId = (await lookUpRules(app, scope)).find(({ tool }) => tool === 'sign_in').id;
    expect(toolsOf(await converse(shadow, scope, newcomer))).toEqual([]);
    unwrap(await app.store.approveRule({ scope, ruleId }));
    expect(toolsOf(await converse(shadow, scope, newcomer))).toEqual(['sign_in']);
    unwrap(await app.store.retireRule({ scope, ruleId }));
    expect(toolsOf(await converse(app, scope, newcomer))).not.toContain('sign_in');
  });
});

describe('large and odd results', () => {
  it.each([
    ['as data', (result) => result],
    ['as JSON text', JSON.stringify],
  ])('bound the look-ups from a list of 10,000 %s', async (_, encode) => {
    const app = await boot();
    const orders = Array.from({ length: 10_000 }, (_, n) => `ZQ-${n}`);
    const execute = withResult('get_account', encode({ orders }));
    const options = { execute, wanted: readsOrders(newcomer).slice(0, 2), callable: ['get_order'] };
    const { steps } = await converse(app, await teach(app), newcomer, options);
    expect(steps.map((calls) => calls.length)).toEqual([1, 1, 8, 8]);
  });

  it.each([
    ['as data', (result) => result],
    ['as JSON text', JSON.stringify],
  ])('stop prefetch after 10 MB %s, and the run is still stored', async (_, encode) => {
    const app = await boot();
    const account = { orders: newcomer.orders, notes: 'note '.repeat(2_000_000) };
    const execute = withResult('get_account', encode(account));
    const turn = await converse(app, await teach(app), newcomer, { execute });
    expect(toolsOf(turn)).toEqual(['sign_in', 'get_account']);
    expect(turn.report.status).toBe('stored');
  });

  it('may be cyclic', async () => {
    const app = await boot();
    const account = { orders: newcomer.orders };
    const execute = withResult('get_account', Object.assign(account, { owner: { account } }));
    expect((await converse(app, await teach(app), newcomer, { execute })).report.status).toBe(
      'stored',
    );
  });
});
