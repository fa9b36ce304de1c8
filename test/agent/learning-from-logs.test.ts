import { describe, expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { classroom, THREE } from '../lessons/support.js';
import { wordEmbedder } from '../support/fixtures.js';
import { cuesIn, play, proceduresIn, QUESTION, TOOLS, useReplicas } from './agent-app.js';
import { called, calling, chat, reply, request, result, user } from './chat-logs.js';

const boot = useReplicas();
const REFUND = chat(QUESTION, 'find_order', 'refund');

async function setUp(agentOptions?, moduleOptions?) {
  const app = await boot(agentOptions, moduleOptions);
  const acme = classroom(app);
  const { scope } = acme;
  const learn = (messages, fields = {}) =>
    app.agent.learn({ scope, messages, success: true, tools: TOOLS, ...fields });
  const executionOf = async ({ executionId }) =>
    unwrap(await app.executions.get({ scope, executionId }));
  const reasonletOf = async ({ reasonletId }) =>
    unwrap(await app.store.get({ scope, reasonletId })).reasonlet;
  return { app, acme, scope, learn, executionOf, reasonletOf };
}

describe('a recorded conversation', () => {
  it('teaches what it would have taught live as a task', async () => {
    const { app, scope, learn, reasonletOf } = await setUp();
    const turns = [
      ['Hi!', []],
      ['my kettle is broken, password=hunter2hunter2', ['find_order']],
      ['then please refund it', ['refund!', 'check_policy', 'refund']],
      ['thanks, and what are your opening hours', []],
    ];
    const live = { scope: `${scope} live`, task: 'ticket' };
    for (const [question, steps] of turns) await play(app, live, steps, { question });
    const lived = await app.agent.finishTask({ ...live, outcome: { success: true } });

    const report = await learn(
      turns.flatMap(([question, steps]) => [
        user(question),
        ...steps.flatMap((step) => called(step.replace('!', ''), step.endsWith('!') && 'Error')),
        reply(),
      ]),
    );

    expect(report).toMatchObject({ status: 'stored', verdict: { success: true, by: 'agent' } });
    const { reasonlet } = unwrap(await app.store.get({ ...lived, scope: live.scope }));
    expect((await reasonletOf(report)).graph).toEqual(reasonlet.graph);
    const cues = await cuesIn(app, scope);
    expect(cues).toEqual(await cuesIn(app, live.scope));
    expect(cues.join()).toMatch(/kettle.*redacted/);
  });

  it('is recorded without a draw, at the time that it ended', async () => {
    const { learn, executionOf } = await setUp({ holdout: 0.5, source: 'support' });
    const endedAt = new Date('2024-03-01T10:00:00Z');
    const messages = [user(QUESTION), ...called('refund', 'Error: no'), ...called('find_order')];
    const run = await executionOf(await learn(messages, { endedAt, subjectId: 'ada' }));

    expect(run).toMatchObject({ endedAt, provenance: { source: 'support', subjectId: 'ada' } });
    expect(run.record).toEqual({
      advice: [],
      steps: [
        { tool: 'refund', failed: true },
        { tool: 'find_order', failed: false },
      ],
    });
  });

  it('counts as a failure if it was one, and asks no judge', async () => {
    const success = jest.fn(() => true);
    const { app, scope, learn } = await setUp({ success });
    await learn(REFUND, { success: false });
    expect(await proceduresIn(app, scope)).toMatchObject([{ runs: 1, successes: 0 }]);
    expect(success).not.toHaveBeenCalled();
  });

  it('counts on a definition that it follows, and waits for review if it departs', async () => {
    const { app, scope, learn, reasonletOf } = await setUp();
    const nodes = ['check_policy', 'refund'].map((tool) => ({ id: tool, type: 'tool', tool }));
    const graph = { nodes, edges: [{ from: 'check_policy', to: 'refund' }] };
    const definition = { scope, key: 'refund', name: 'Refund', graph, questions: [QUESTION] };
    const { reasonletId } = unwrap(await app.memory.define(definition));

    expect(await learn(chat(QUESTION, 'check_policy', 'refund'))).toMatchObject({ reasonletId });
    expect(await reasonletOf(await learn(chat(QUESTION, 'refund')))).toMatchObject({
      parentId: reasonletId,
      status: 'pending_review',
    });
  });

  it('teaches a renamed argument to the procedure with its steps', async () => {
    const { learn, reasonletOf } = await setUp();
    const first = await learn(chat(QUESTION, 'refund'));
    const renamed = [user(QUESTION), ...called('refund', 'done', { id: 1 })];
    const second = await learn(renamed, { tools: { refund: ['id'] } });

    expect(second.reasonletId).toBe(first.reasonletId);
    expect((await reasonletOf(first)).recentSteps).toEqual([{ arguments: { orderId: 1, id: 0 } }]);
  });

  it('makes a lesson of an error that three subjects met', async () => {
    const { acme, learn } = await setUp();
    const messages = [
      ...[user(QUESTION), ...called('refund', 'Error: card 4471 was declined'), reply()],
      ...[user('use my other card'), ...called('find_order'), ...called('refund')],
    ];
    for (const subjectId of THREE) await learn(messages, { subjectId });
    expect(await acme.texts()).toEqual([
      'refund has failed with "card * was declined". What worked next: find_order.',
    ]);
  });

  it("goes through the host's guard, message by message", async () => {
    const guard = ({ question }) => ({
      allow: !question.includes('lawyer'),
      question: question.replace('kettle', 'item'),
    });
    const { app, scope, learn } = await setUp({}, { guard });
    const refused = await learn([...REFUND, user('I will call my lawyer')]);
    expect(refused).toEqual({ status: 'dropped', reason: 'Blocked' });
    await learn(REFUND);
    expect(await cuesIn(app, scope)).toEqual(['please refund my broken item']);
  });

  it('is learned at the most messages that a log may have', async () => {
    const { app, scope, learn } = await setUp();
    const turn = (index) => chat(`and now order ${index}`, index % 2 ? 'refund' : 'find_order');
    const messages = Array.from({ length: 2_500 }, (_, index) => turn(index)).flat();
    await learn(messages);
    expect(await proceduresIn(app, scope)).toMatchObject([{ tools: 'find_order refund' }]);
  });

  it.each([
    ['no_tools', chat(QUESTION)],
    ['no_tools', []],
    ['no_question', chat('Hello', 'refund')],
  ])('is skipped as %s', async (reason, messages) => {
    const { learn } = await setUp();
    expect(await learn(messages)).toEqual({ status: 'skipped', reason });
  });
});

describe('an idempotency key', () => {
  it('counts a conversation once, and embeds nothing the second time', async () => {
    const embedder = wordEmbedder();
    const { app, scope, learn } = await setUp({}, { embedder });
    const { executionId } = await learn(REFUND, { idempotencyKey: 'a' });
    const embed = jest.spyOn(embedder, 'embed');

    expect(await learn(REFUND, { idempotencyKey: 'a' })).toMatchObject({
      executionId,
      repeated: true,
    });
    expect(embed).not.toHaveBeenCalled();
    await learn(REFUND);
    expect(await proceduresIn(app, scope)).toMatchObject([{ runs: 2 }]);
  });

  it('lets one of several racing calls through, also if they differ', async () => {
    const { app, scope, learn } = await setUp();
    const reports = await Promise.all(
      [REFUND, REFUND, chat(QUESTION, 'refund')].map((it) => learn(it, { idempotencyKey: 'a' })),
    );
    expect(reports).toMatchObject(Array(3).fill({ executionId: reports[0].executionId }));
    expect(await proceduresIn(app, scope)).toMatchObject([{ runs: 1 }]);
  });

  it('stays taken after its run was pruned', async () => {
    const { app, scope, learn } = await setUp();
    const fields = { idempotencyKey: 'a', endedAt: new Date('2020-01-01') };
    await learn(REFUND, fields);
    unwrap(await app.store.prune({ scope, executionsEndedBefore: new Date('2021-01-01') }));

    expect(await learn(REFUND, fields)).toEqual({ status: 'skipped', reason: 'already_learned' });
    expect(await proceduresIn(app, scope)).toMatchObject([{ runs: 1 }]);
  });
});

describe('the tools that count', () => {
  const messages = [
    user(QUESTION),
    ...called('find_order', 'MARKER', { orderId: 'MARKER', MARKER: 1 }),
    ...called('ask MARKER'),
    ...called('refund'),
  ];
  const parameters = { type: 'object', properties: { orderId: {} } };

  it.each([
    [{ find_order: ['orderId'] }, { find_order: ['orderId'] }],
    [
      [{ type: 'function', function: { name: 'find_order', parameters } }],
      { find_order: ['orderId'] },
    ],
    [['refund'], { refund: [] }],
    [undefined, { find_order: [], refund: [] }],
  ])('with %j are %j', async (tools, stored) => {
    const { acme, learn, reasonletOf } = await setUp();
    const { nodes } = (await reasonletOf(await learn(messages, { tools }))).graph;
    expect(nodes.map(({ tool, properties }) => [tool, properties.arguments])).toEqual(
      Object.entries(stored),
    );
    expect(await acme.stored()).not.toContain('MARKER');
  });
});

describe('messages as teams log them', () => {
  const [find, refund] = [request('find_order'), request('refund')];
  const withId = (id, ...calls) => calls.map((call) => ({ ...call, id }));
  const parts = (text) => [{ type: 'text', text }];
  const asked = user(QUESTION);

  it.each([
    [
      'system and developer messages, and content as parts',
      [
        { role: 'system', content: 'You are an agent.' },
        { role: 'developer', content: parts('Be brief.') },
        reply('How can I help?'),
        user([{ type: 'image_url', image_url: { url: 'data:,' } }, ...parts(QUESTION)]),
        ...called('find_order', parts('Error: not found')),
        ...called('refund', parts('done')),
      ],
      'find_order! refund',
    ],
    [
      'parallel calls, answered in another order',
      [asked, calling(find, refund), result(refund), result(find, { ok: false })],
      'find_order! refund',
    ],
    [
      'parallel calls that share an id',
      [
        asked,
        calling(...withId('0', find, refund)),
        result({ id: '0' }, 'Error'),
        result({ id: '0' }),
      ],
      'find_order! refund',
    ],
    [
      'calls without ids',
      [asked, calling(...withId(null, find, refund)), { role: 'tool', name: 'refund' }, reply()],
      'find_order! refund',
    ],
    [
      'a result that is marked as an error',
      [asked, calling(find), { ...result(find), status: 'error' }, ...called('refund')],
      'find_order! refund',
    ],
    ['arguments that are not JSON', [asked, ...called('refund', 'done', '{"orderId": ')], 'refund'],
    ['a call with no result', [asked, calling(find), ...called('refund')], 'find_order! refund'],
    ['a log that ends with a call', [asked, calling(refund)], 'refund'],
    ['a result with no call', [asked, result(find), ...called('refund')], 'refund'],
    ['a log that ends with the user', [...chat(QUESTION, 'refund'), user('one more')], 'refund'],
    [
      'the older function calls',
      [
        asked,
        { role: 'assistant', tool_calls: null, function_call: refund.function },
        { role: 'function', name: 'refund', content: 'done' },
        reply(),
      ],
      'refund',
    ],
  ])('are read with %s', async (_, messages, expected) => {
    const { app, scope, learn, executionOf } = await setUp();
    const { steps } = (await executionOf(await learn(messages))).record;
    expect(steps.map(({ tool, failed }) => tool + (failed ? '!' : '')).join(' ')).toBe(expected);
    expect(await cuesIn(app, scope)).toContain(QUESTION);
  });

  it.each([
    [{ messages: [{ role: 'MARKER' }] }, /^messages\[0\].role: must be system, developer/],
    [{ messages: [user(7)] }, /^messages\[0\].content: must be a string or a list/],
    [{ messages: [reply([{ type: 'tool_use' }])] }, /^messages\[0\].content\[0\].name: /],
    [{ messages: [calling({ id: 'a' })] }, /^messages\[0\].tool_calls\[0\].function: is required/],
    [{ messages: Array(10_001).fill(asked) }, /^messages: must be an array of at most 10000/],
    [{ success: undefined }, /^success: /],
    [{ tools: 'refund' }, /^tools: must be a list of names/],
    [{ endedAt: new Date('2999-01-01') }, /^endedAt: must not be in the future/],
  ])('are refused if they cannot be read (%#)', async (fields, message) => {
    const { learn } = await setUp();
    expect(() => learn(REFUND, fields)).toThrow(message);
  });
});
