import { describe, expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { newScope } from '../support/fixtures.js';
import { cuesIn, play, proceduresIn, QUESTION } from './agent-app.js';
import { turn } from './mock-agents.js';

const REFUND = [['find_order'], ['refund'], 'Refunded.'];
export const LOOK_UP = 'where is A-2002';
const POLICY = { tool: 'refund', needs: 'check_policy', argument: 'orderId' };

/** What every adapter does. An entry point is a name and `(run, script, options) => { prompts, answer }`. */
export function describeContract(entryPoints, boot) {
  describe.each(entryPoints)('%s', (_, start) => contract(start, boot));
}

/** Makes a rule by which `LOOK_UP` has the tool called for its order. */
export async function teachLookUp(app, scope, tool = 'find_order') {
  for (const subjectId of '1234') {
    const call = { tool, input: { orderId: `A-100${subjectId}` }, output: 'found' };
    await play(app, { scope, subjectId }, [call], {
      question: `where is ${call.input.orderId}`,
      tools: { [tool]: ['orderId'] },
    });
  }
}

function contract(start, boot) {
  async function ask({ agent }, input, script, options?) {
    const run = agent.run(input);
    const { prompts, answer } = start(run, script, options);
    const [result] = await Promise.allSettled([answer]);
    return { prompts, answer: result.value, error: result.reason, report: await run.captured };
  }

  it('captures a tool loop once, and recalls it once for the next person', async () => {
    const app = await boot();
    const scope = newScope();
    const first = await ask(app, { scope, subjectId: 'ann' }, REFUND, {
      question: `${QUESTION} zanzibar`,
    });
    expect(first).toMatchObject({
      answer: 'Refunded.',
      report: { status: 'stored', kind: 'new_reasonlet' },
    });
    expect(first.prompts.join()).not.toContain('<memory>');

    const recall = jest.spyOn(app.store, 'findAdviceSources');
    const second = await ask(app, { scope, subjectId: 'bob' }, REFUND);
    expect(recall).toHaveBeenCalledTimes(1);
    const isAdvised = (prompt) => JSON.stringify(JSON.parse(prompt).at(-1)).includes('other runs');
    expect(second.prompts.map(isAdvised)).toEqual([true, true, false]);
    expect(second.prompts[0]).toContain(QUESTION);
    expect(second.prompts[0]).not.toMatch(/zanzibar|A-1001/);
    expect(second.report).toMatchObject({
      kind: 'execution_only',
      reasonletId: first.report.reasonletId,
    });
    expect(await proceduresIn(app, scope)).toEqual([
      { tools: 'find_order refund', runs: 2, successes: 2 },
    ]);
  });

  it('stores no failed call, no value, and no key of a free-form map', async () => {
    const success = jest.fn(() => true);
    const app = await boot({ success });
    const scope = newScope();
    const annotate = ['annotate', { orderId: 'A-1001', 'ann@example.com': 'rude' }];
    const script = [
      ['explode'],
      ['no_such_tool'],
      [['refund', {}]],
      ['find_order', annotate],
      'Done.',
    ];
    const { report, answer } = await ask(app, { scope }, script);

    expect(answer).toBe('Done.');
    const { reasonlet } = unwrap(await app.store.get({ scope, reasonletId: report.reasonletId }));
    expect(reasonlet.graph.nodes.map(({ tool, properties }) => [tool, properties])).toEqual([
      ['annotate', { arguments: ['orderId'] }],
      ['find_order', { arguments: ['orderId'] }],
    ]);
    const [{ calls, ...judged }] = success.mock.calls[0];
    expect(judged).toMatchObject({ scope, question: QUESTION, answer: 'Done.' });
    expect(calls.map(({ failed }) => failed)).toEqual([true, true, true, false, false]);
    expect(calls[3]).toMatchObject({ input: { orderId: 'A-1001' }, output: 'found' });
  });

  it('adds no message, and begins each request with the one before', async () => {
    const app = await boot();
    const scope = newScope();
    await ask(app, { scope }, REFUND);
    const requests = (await ask(app, { scope }, REFUND)).prompts.map((it) => JSON.parse(it));

    expect(requests.map(({ length }) => length)).toEqual([1, 3, 5]);
    expect(requests[2].slice(0, 3)).toEqual(requests[1]);
    expect(requests[1].slice(0, 1)).toEqual(requests[0]);
  });

  it('stores no password that the agent has just asked for', async () => {
    const app = await boot();
    const scope = newScope();
    const history = turn(QUESTION, [], 'What is your password?');
    await ask(app, { scope }, REFUND, { history, question: 'sunshine' });
    expect(await cuesIn(app, scope)).toEqual([QUESTION]);
  });

  it('learns a conversation by its request, and not by its greeting or its confirmation', async () => {
    const app = await boot();
    const scope = newScope();
    const converse = (request, script) => {
      const history = [
        ...turn('hi', [], 'How can I help?'),
        ...turn(
          request,
          [
            ['complain', 'Error: no such order'],
            ['find_order', 'found'],
          ],
          'Shall I?',
        ),
      ];
      return ask(app, { scope }, script, { history, question: 'yes please' });
    };
    await converse(QUESTION, [['refund'], 'Refunded.']);
    expect(await proceduresIn(app, scope)).toMatchObject([{ tools: 'find_order refund' }]);

    const [unrelated] = (await converse('close the account for good', ['Sorry.'])).prompts;
    expect(unrelated).not.toContain('<memory>');
    expect((await converse(QUESTION, ['Sorry.'])).prompts[0]).toContain('<memory>');
  });

  it('takes errors as values for failed calls, among parallel and repeated ones', async () => {
    const app = await boot();
    const scope = newScope();
    const script = [
      ['complain', 'find_order'],
      ['find_order', 'find_order'],
      ['decline', 'check_policy'],
      ['find_order'],
      'Done.',
    ];
    await ask(app, { scope }, script);
    expect(await proceduresIn(app, scope)).toMatchObject([
      { tools: 'find_order check_policy find_order' },
    ]);
  });

  it('has queued the capture by the time that it answers', async () => {
    const { agent } = await boot();
    await start(agent.run({ scope: newScope() }), REFUND).answer;
    await agent.settled();
    expect(agent.stats.stored).toBe(1);
  });

  it('offers no procedure that needs a tool which the agent lacks', async () => {
    const app = await boot();
    const scope = newScope();
    await ask(app, { scope }, REFUND);
    const { prompts, report } = await ask(app, { scope }, ['Sorry.'], { without: ['refund'] });
    expect(prompts[0]).not.toContain('refund(');
    expect(report).toEqual({ status: 'skipped', reason: 'no_tools' });
  });

  it("counts a provider's error neither for nor against a procedure, and passes it on", async () => {
    const app = await boot();
    const scope = newScope();
    await ask(app, { scope }, REFUND);
    const outage = () => {
      throw new Error('the model is down');
    };
    const { error, report } = await ask(app, { scope }, [['find_order'], outage]);
    expect(report).toEqual({ status: 'skipped', reason: 'error' });
    expect(error.message).toBe('the model is down');
    expect(await proceduresIn(app, scope)).toEqual([
      { tools: 'find_order refund', runs: 1, successes: 1 },
    ]);
  });

  it('counts a stop at the step limit as a failure, whatever the evaluator would say', async () => {
    const app = await boot({ success: 'evaluator' }, { evaluator: () => ({ success: true }) });
    const script = Array(5).fill(['find_order']);
    const { report } = await ask(app, { scope: newScope() }, script, { maxSteps: 3 });
    expect(report).toMatchObject({ status: 'stored', verdict: { success: false } });
  });

  it('records nothing after an abort', async () => {
    const app = await boot();
    const scope = newScope();
    const controller = new AbortController();
    const abort = () => (controller.abort(new Error('the client left')), ['refund']);
    const script = [['find_order'], abort, 'Refunded.'];
    const { report } = await ask(app, { scope }, script, { signal: controller.signal });
    expect(report).toEqual({ status: 'skipped', reason: 'aborted' });
    await app.agent.settled();
    expect(await proceduresIn(app, scope)).toEqual([]);
  });

  it('keeps concurrent calls of different tenants apart', async () => {
    const app = await boot();
    const tenants = ['find_order', 'check_policy', 'refund'].map((tool) => ({
      tool,
      scope: newScope(),
    }));
    const askAll = () =>
      Promise.all(tenants.map(({ scope, tool }) => ask(app, { scope }, [[tool], 'Done.'])));
    await askAll();
    const results = await askAll();
    for (const [index, { scope, tool }] of tenants.entries()) {
      const [prompt] = results[index].prompts;
      expect([...new Set(prompt.match(/find_order|check_policy|refund(?=\()/g))]).toEqual([tool]);
      expect(await proceduresIn(app, scope)).toEqual([{ tools: tool, runs: 2, successes: 2 }]);
    }
  });

  it('gathers the turns of a task, and learns them as one run', async () => {
    const app = await boot();
    const ticket = { scope: newScope(), task: 'T-1' };
    const first = await ask(app, ticket, [['find_order'], 'Shall I?']);
    const history = turn(QUESTION, [['find_order', 'found']], 'Shall I?');
    const second = await ask(app, ticket, [['refund'], 'Done.'], { history, question: 'yes' });
    expect(second.report).toEqual({ status: 'appended', executionId: first.report.executionId });

    await app.agent.finishTask({ ...ticket, outcome: { success: true } });
    expect(await proceduresIn(app, ticket.scope)).toEqual([
      { tools: 'find_order refund', runs: 1, successes: 1 },
    ]);
  });

  async function withCheck() {
    const [app, scope] = [await boot(), newScope()];
    unwrap(await app.memory.addCheck({ scope, ...POLICY }));
    return { app, scope };
  }

  it('holds a call until its prerequisite has a result, and learns nothing from the hold', async () => {
    const { app, scope } = await withCheck();
    const script = [['check_policy', 'refund'], ['refund'], 'Done.'];
    const { prompts, answer } = await ask(app, { scope }, script);
    expect(answer).toBe('Done.');
    expect(prompts[1]).toContain('refund needs a successful call of check_policy first');
    expect(prompts.map((prompt) => prompt.split('refunded').length - 1)).toEqual([0, 0, 1]);
    expect(await proceduresIn(app, scope)).toMatchObject([{ tools: 'check_policy refund' }]);
    expect(unwrap(await app.store.listLessons({ scope })).items).toEqual([]);
  });

  it('holds only the call whose prerequisite no earlier turn has', async () => {
    const { app, scope } = await withCheck();
    const history = turn(QUESTION, [['check_policy', 'allowed']], 'Shall I?');
    const script = [[['refund', { orderId: 'B-2002' }], 'refund'], 'Done.'];
    const { prompts } = await ask(app, { scope }, script, { history, question: 'yes' });
    expect(prompts[1].match(/was not run|refunded/g)).toEqual(['was not run', 'refunded']);
  });

  async function withLookUps(tool = 'find_order') {
    const [app, scope] = [await boot({ prefetch: [tool] }), newScope()];
    await teachLookUp(app, scope, tool);
    const askAbout = (script, options?) =>
      ask(app, { scope, subjectId: 'ann' }, script, { question: LOOK_UP, ...options });
    return { app, scope, askAbout };
  }

  it('makes a look-up before the first model call, and marks it as its own', async () => {
    const { app, scope, askAbout } = await withLookUps();
    const { prompts, answer, report } = await askAbout(['On its way.']);
    expect([answer, prompts.length]).toEqual(['On its way.', 1]);
    expect(prompts[0].match(/"found/g)).toHaveLength(1);
    const { record } = unwrap(await app.executions.get({ scope, executionId: report.executionId }));
    expect(record).toMatchObject({
      modelCalls: 1,
      steps: [{ tool: 'find_order', prefetched: true }],
    });
  });

  it("counts only the model's steps towards the limit", async () => {
    const { askAbout } = await withLookUps();
    const within = await askAbout([['refund'], 'Done.'], { maxSteps: 2 });
    expect(within.prompts[0]).toContain('found');
    expect(within).toMatchObject({ answer: 'Done.', report: { verdict: { success: true } } });
    const beyond = await askAbout(Array(5).fill(['refund']), { maxSteps: 2 });
    expect([beyond.prompts.length, beyond.report.verdict.success]).toEqual([2, false]);
  });

  it('goes on after a look-up that throws, and learns no lesson from it', async () => {
    const { app, scope, askAbout } = await withLookUps('explode');
    const { prompts, answer } = await askAbout(['Sorry.']);
    expect([answer, prompts[0]]).toEqual([
      'Sorry.',
      expect.stringMatching(/tool broke|error occurred/),
    ]);
    expect(unwrap(await app.store.listLessons({ scope })).items).toEqual([]);
  });

  it('makes no look-up with a tool that the agent lacks', async () => {
    const { askAbout } = await withLookUps();
    const { prompts } = await askAbout(['Sorry.'], { without: ['find_order'] });
    expect(JSON.parse(prompts[0])).toHaveLength(1);
  });

  it('refuses a run that already serves a call, and leaves that call alone', async () => {
    const { agent } = await boot();
    const run = agent.run({ scope: newScope() });
    const answers = await Promise.allSettled([
      start(run, REFUND).answer,
      start(run, REFUND).answer,
    ]);
    expect(answers.map(({ value, reason }) => value ?? reason.message)).toEqual([
      'Refunded.',
      'a run serves one call: make a new one for each',
    ]);
    expect(await run.captured).toMatchObject({ verdict: { success: true } });
  });
}
