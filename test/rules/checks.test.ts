import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { TranscriptBuilder } from 'nestjs-mnemosyne/agent';
import { copyScope, play, QUESTION, stepsOf, TOOLS, useReplicas } from '../agent/agent-app.js';
import { useServers } from '../mcp/host.js';
import { newScope } from '../support/fixtures.js';
import { setBack } from '../support/lifecycle.js';
import { failure } from '../support/results.js';

const boot = useReplicas();
const POLICY = { tool: 'refund', needs: 'check_policy', argument: 'orderId' };
const call = (tool, orderId = 'A-1', more = {}) => ({ tool, input: { orderId }, ...more });
const refund = call('refund');
const policy = call('check_policy');

/** Its verdict is the answer, so that a test can say how each run ends. */
const bootJudged = (options = {}, moduleOptions = {}) =>
  boot({ checks: true, success: ({ answer }) => answer !== 'wrong', ...options }, moduleOptions);

/** Runs that keep to the policy and succeed, and runs that skip it and fail or succeed. */
async function teach(app, { kept = 8, failed = 3, harmless = 0, subjectOf = String } = {}) {
  const scope = newScope();
  const runs = [
    ...Array(kept).fill([['check_policy', 'refund'], 'done']),
    ...Array(failed).fill([['refund'], 'wrong']),
    ...Array(harmless).fill([['refund'], 'done']),
  ];
  for (const [index, [steps, answer]] of runs.entries()) {
    await play(app, { scope, subjectId: subjectOf(index) }, steps, { answer });
  }
  return scope;
}

async function begin({ agent }, input, opening = {}) {
  const run = agent.run(input);
  await run.begin({ question: QUESTION, tools: TOOLS, ...opening });
  return run;
}

const rulesIn = async ({ store }, scope, query = {}) =>
  unwrap(await store.listRules({ scope, kind: 'check', ...query })).items;
const isHeld = async (app, scope) => Boolean(await (await begin(app, { scope })).check(refund, []));

describe('a learned check', () => {
  it('holds a call once, says what is missing and why, and lets the same call run', async () => {
    const app = await bootJudged();
    const scope = await teach(app);
    const run = await begin(app, { scope });

    const text = await run.check(refund, []);
    expect(text).toContain('refund needs a successful call of check_policy first, for the same');
    expect(text).toContain('8 of 8 successful runs did that, and 3 of the 3 runs that did not');
    const held = [[{ ...refund, output: text, failed: true }]];
    expect(await run.check(refund, held)).toBeUndefined();
    expect(await run.check(call('refund', 'B-2'), held)).toBe(text);
    expect(await rulesIn(app, scope)).toMatchObject([
      { ...POLICY, origin: 'learned', status: 'active', approved: false },
    ]);
  });

  it.each([
    ['too few runs kept to it', { kept: 7 }],
    ['too few runs failed without it', { failed: 2 }],
    ['successful runs skip it too', { harmless: 2 }],
    ['one subject has all the failures', { failed: 6, subjectOf: (n) => String(Math.min(n, 8)) }],
    ['one subject has all the successes', { subjectOf: (n) => String(Math.max(n, 7)) }],
  ])('is not made if %s', async (_, teaching) => {
    const app = await bootJudged();
    expect(await rulesIn(app, await teach(app, teaching))).toEqual([]);
  });

  it('is learned from runs with no subject, and without the option, but then holds nothing', async () => {
    const app = await bootJudged({ checks: false });
    const scope = await teach(app, { subjectOf: () => undefined });
    expect([await isHeld(app, scope), await isHeld(await bootJudged(), scope)]).toEqual([
      false,
      true,
    ]);
  });

  it('is learned from tasks, whose prerequisite may lie in an earlier turn', async () => {
    const [app, scope] = [await bootJudged(), newScope()];
    for (let number = 0; number < 11; number++) {
      const [ticket, success] = [{ scope, task: String(number) }, number < 8];
      const first = stepsOf(success ? 'check_policy' : 'find_order');
      await play(app, ticket, first.flat());
      await play(app, ticket, ['refund'], { history: [{ question: QUESTION, steps: first }] });
      await app.agent.finishTask({ ...ticket, outcome: { success } });
    }
    expect(await rulesIn(app, scope)).toMatchObject([POLICY]);
  });

  it('outlasts runs whose history has a gap, in which the step may lie', async () => {
    const app = await bootJudged();
    const scope = await teach(app);
    await play(app, { scope }, ['refund'], { completeTurns: 1 });
    expect(await rulesIn(app, scope)).toMatchObject([POLICY]);
  });

  it('gains nothing from runs that it held, and goes when models override it and succeed', async () => {
    const app = await bootJudged();
    const scope = await teach(app);
    const [{ evidence }] = await rulesIn(app, scope);
    const output = await (await begin(app, { scope })).check(refund, []);
    const held = { ...refund, output, failed: true };

    for (const subjectId of 'abc') await play(app, { scope, subjectId }, [held, policy, refund]);
    expect(await rulesIn(app, scope)).toMatchObject([{ evidence }]);
    expect(unwrap(await app.store.listLessons({ scope })).items).toEqual([]);

    const { executionId } = await play(app, { scope }, [held, refund]);
    expect(await rulesIn(app, scope)).toEqual([]);
    const { record } = unwrap(await app.executions.get({ scope, executionId }));
    expect(record).toMatchObject({
      steps: [{ tool: 'refund', failed: false }],
      held: [{ tool: 'refund', afterSteps: 0 }],
    });
  });

  it('follows feedback on the runs behind it', async () => {
    const app = await bootJudged();
    const scope = await teach(app, { failed: 0, harmless: 3 });
    const { items } = unwrap(await app.executions.list({ scope }));
    for (const { id, provenance } of items.filter((run) => Number(run.provenance.subjectId) >= 8)) {
      const feedback = { scope, executionId: id, worked: false, comment: provenance.subjectId };
      unwrap(await app.memory.recordFeedback(feedback));
    }
    await play(app, { scope }, ['find_order']);
    expect(await isHeld(app, scope)).toBe(true);
  });

  it('is withheld under a holdout until a person approves it', async () => {
    const [app, shadow] = [await bootJudged(), await bootJudged({ holdout: 1 })];
    const scope = await teach(app);
    expect(await isHeld(shadow, scope)).toBe(false);
    const [{ id: ruleId }] = await rulesIn(app, scope);
    unwrap(await app.store.approveRule({ scope, ruleId }));
    expect(await isHeld(shadow, scope)).toBe(true);
  });

  it('waits for review under requireReview', async () => {
    const app = await bootJudged({}, { requireReview: true });
    const scope = await teach(app);
    expect(await rulesIn(app, scope)).toMatchObject([{ status: 'pending_review' }]);
    expect(await isHeld(app, scope)).toBe(false);
  });

  it('stays retired, whatever later runs and an earlier export say', async () => {
    const [app, copy] = [await bootJudged(), newScope()];
    const scope = await teach(app);
    await copyScope(app, scope, copy);
    expect(await isHeld(app, copy)).toBe(true);

    const [{ id: ruleId }] = await rulesIn(app, copy);
    const decision = { scope: copy, ruleId };
    expect(await app.store.retireRule({ ...decision, expected: { status: 'retired' } })).toEqual(
      failure('InvalidState', 'has changed'),
    );
    unwrap(await app.store.retireRule(decision));
    await copyScope(app, scope, copy);
    await play(app, { scope: copy }, ['refund'], { answer: 'wrong' });
    expect(await rulesIn(app, copy)).toMatchObject([
      { status: 'retired', evidence: { skippedAndFailed: 4 } },
    ]);
    expect([await isHeld(app, copy), await isHeld(app, scope)]).toEqual([false, true]);
  });

  it('goes with the erase of one of its three subjects, and with a prune', async () => {
    const app = await bootJudged();
    const [erased, pruned] = [await teach(app), await teach(app)];
    unwrap(await app.memory.addCheck({ scope: pruned, tool: 'refund', needs: 'find_order' }));
    unwrap(await app.store.eraseSubject({ scope: erased, subjectId: '9' }));
    expect(await rulesIn(app, erased)).toEqual([]);
    await app.dataSource.query(
      `UPDATE mnemosyne.rules SET ${setBack('learned_at', "'1 day'")} WHERE scope = $1`,
      [pruned],
    );
    unwrap(await app.store.prune({ scope: pruned, cuesCreatedBefore: new Date(), batchSize: 2 }));
    expect(await rulesIn(app, pruned)).toMatchObject([{ origin: 'person' }]);

    for (const scope of [erased, pruned]) await play(app, { scope }, ['find_order']);
    expect([await rulesIn(app, erased), await rulesIn(app, pruned)]).toMatchObject([[], [{}]]);
  });
});

describe('a check that a person wrote', () => {
  async function written(options = {}) {
    const [app, scope] = [await boot(options), newScope()];
    const { ruleId } = unwrap(await app.memory.addCheck({ scope, ...POLICY }));
    return { app, scope, ruleId };
  }

  it('holds until it is met, without the option, and the second time says to stop', async () => {
    const { app, scope } = await written({ holdout: 1 });
    const run = await begin(app, { scope });
    const output = await run.check(refund, []);
    const steps = [[{ ...refund, output }]];
    expect(output).toContain('The operator requires this');
    expect(output).not.toMatch(/again|Stop/);
    expect(await run.check(refund, steps)).toContain('Stop, and tell the user');
    expect(await run.check(refund, [...steps, [policy]])).toBeUndefined();
  });

  it.each([
    ['succeeded', [[policy]], false],
    ['named the order by another argument', [[{ ...policy, input: { ids: ['A-1'] } }]], false],
    ['was prefetched', [[{ ...policy, prefetched: true }]], false],
    ['is a parallel call, and so not among the steps', [], true],
    ['threw', [[{ ...policy, failed: true }]], true],
    ['gave an error', [[{ ...policy, output: { error: 'down' } }]], true],
    ['gave a bare false', [[{ ...policy, output: false }]], true],
    ['gave it as text', [[{ ...policy, output: [{ type: 'text', text: 'False' }] }]], true],
    ['gave a false among its data', [[{ ...policy, output: { expired: false } }]], false],
    ['found a record in error', [[{ ...policy, output: { id: 'A-1', status: 'error' } }]], false],
    ['found one as text', [[{ ...policy, output: '{"orderId":"A-1","success":false}' }]], false],
    ['named no record', [[{ ...policy, output: { id: 'request-7', status: 'error' } }]], true],
    ['gave an HTTP error', [[{ ...policy, output: { id: 'A-1', status: 404 } }]], true],
    ['said why not', [[{ ...policy, output: { id: 'A-1', ok: false, reason: 'down' } }]], true],
    ['was refused', [[{ ...policy, refused: true }]], true],
    ['was for another order', [[call('check_policy', 'B-2')]], true],
  ])('goes by whether the prerequisite %s', async (_, steps, held) => {
    const { app, scope } = await written();
    const inThisTurn = await (await begin(app, { scope })).check(refund, steps);
    const history = [{ question: QUESTION, steps }, ...Array(40).fill({ question: 'hm' })];
    const inEarlierTurn = await (await begin(app, { scope }, { history })).check(refund, []);
    expect([Boolean(inThisTurn), Boolean(inEarlierTurn)]).toEqual([held, held]);
  });

  it('is not met by a tool that acts, and says that it did not succeed', async () => {
    const [app, scope] = [await boot(), newScope()];
    unwrap(await app.memory.addCheck({ scope, ...POLICY, needs: 'verify_owner' }));
    const run = await begin(app, { scope }, { tools: { ...TOOLS, verify_owner: ['orderId'] } });
    const declined = call('verify_owner', 'A-1', { output: { orderId: 'A-1', success: false } });
    expect(await run.check(refund, [[declined]])).toContain('verify_owner');
  });

  it('holds only once where the step may lie in a gap of the history that no task fills', async () => {
    const { app, scope } = await written();
    const transcript = new TranscriptBuilder();
    transcript.addGap();
    transcript.addUserMessage(QUESTION);
    const holdsAgain = async (input) => {
      const run = await begin(app, input, transcript.opening);
      const output = await run.check(refund, []);
      expect(output).toContain('check_policy');
      return Boolean(await run.check(refund, [[{ ...refund, output }]]));
    };
    expect(await holdsAgain({ scope })).toBe(false);
    expect(await holdsAgain({ scope, task: 'T-1' })).toBe(true);
  });

  it("is not met by a bare false that only the task's own record still shows", async () => {
    const { app, scope } = await written();
    await play(app, { scope, task: 'T-1' }, [{ ...policy, output: false }]);
    const run = await begin(app, { scope, task: 'T-1' });
    expect(await run.check(refund, [])).toContain('check_policy');
  });

  it("goes by the tools' names where a task's history is trimmed, and by values where it is not", async () => {
    const { app, scope } = await written();
    const other = call('check_policy', 'B-2');
    await play(app, { scope, task: 'T-1' }, [other]);
    const check = async (history) =>
      (await begin(app, { scope, task: 'T-1' }, { history })).check(refund, []);
    expect(await check([])).toBeUndefined();
    expect(await check([{ question: QUESTION, steps: [[other]] }])).toContain('check_policy');
  });

  it.each([
    ['the message asks for nothing', {}, { question: 'yes' }, true],
    ['the agent does not recall', { recall: { automatic: false } }, {}, true],
    ['the agent lacks the other tool', {}, { tools: { refund: ['orderId'] } }, false],
    ['the other tool is not active', {}, { activeTools: ['refund'] }, false],
  ])('if %s, holds: %j %j', async (_, options, opening, held) => {
    const { app, scope } = await written(options);
    expect(Boolean(await (await begin(app, { scope }, opening)).check(refund, []))).toBe(held);
  });

  it('lets the call run if memory cannot be read', async () => {
    const { scope } = await written();
    const embedder = { model: 'words', embed: () => Promise.reject(new Error('down')) };
    expect(await isHeld(await boot({}, { embedder }), scope)).toBe(false);
  });

  it('has the same id when it is added again, which ends its retirement', async () => {
    const { app, scope, ruleId } = await written();
    unwrap(await app.store.retireRule({ scope, ruleId }));
    expect(await isHeld(app, scope)).toBe(false);
    expect(unwrap(await app.memory.addCheck({ scope, ...POLICY }))).toEqual({ ruleId });
    expect([await isHeld(app, scope), await isHeld(app, newScope())]).toEqual([true, false]);
    unwrap(await app.store.eraseScope({ scope }));
    expect(await rulesIn(app, scope)).toEqual([]);
  });

  it('is refused if no call could ever meet it', async () => {
    const { app, scope } = await written();
    const add = (tool, needs) => app.memory.addCheck({ scope, tool, needs });
    unwrap(await add('check_policy', 'find_order'));
    expect(await add('find_order', 'refund')).toEqual(failure('InvalidState', 'neither could'));
    expect(await add('refund', 'refund')).toEqual(failure('Validation', 'needs'));
    expect(await rulesIn(app, scope)).toHaveLength(2);
  });
});

it('counts model calls, prefetched calls and held calls in the impact report', async () => {
  const [app, scope] = [await boot({ holdout: 0.5 }), newScope()];
  const steps = [
    call('find_order', 'A-1', { prefetched: true }),
    { ...refund, held: true },
    policy,
    refund,
  ];
  const { executionId } = await play(app, { scope }, steps, { answer: 'Done.' });
  const { record } = unwrap(await app.executions.get({ scope, executionId }));
  expect(record.steps[0]).toEqual({ tool: 'find_order', failed: false, prefetched: true });
  expect(unwrap(await app.store.impact({ scope }))[record.draw.group]).toMatchObject({
    modelCalls: 4,
    toolCalls: 3,
    prefetchedCalls: 1,
    heldCalls: 1,
    toolErrors: 0,
  });
});

it('gives the checks on tools that cannot be held as advice', async () => {
  const app = await bootJudged();
  const scope = await teach(app);
  unwrap(await app.memory.addCheck({ scope, tool: 'refund', needs: 'find_order' }));
  const brief = async (opening, steps) => (await begin(app, { scope }, opening)).brief(steps);

  const { written, learned } = await brief({ uncheckedTools: ['refund'] }, []);
  expect(written).toContain('refund needs a successful call of find_order first.');
  expect(learned).toContain('refund needs a successful call of check_policy first');
  const later = await brief({ uncheckedTools: ['refund'] }, [[policy]]);
  expect([later.written, later.learned?.includes('needs') ?? false]).toEqual([written, false]);
  expect(JSON.stringify(await brief({}, []))).not.toContain('needs');
});

describe('over MCP', () => {
  const serve = useServers();

  it('a check comes as advice', async () => {
    const [server, scope] = [await serve(), newScope()];
    unwrap(await server.memory.addCheck({ scope, ...POLICY }));
    const { text } = await (await server.connect({ scope })).advise();
    expect(text).toContain('refund needs a successful call of check_policy first');
  });

  it('reports only propose a check', async () => {
    const [server, scope] = [await serve(), newScope()];
    for (let number = 0; number < 11; number++) {
      const { report } = await server.connect({ scope, subjectId: String(number) });
      const success = number < 8;
      await report(success ? ['check_policy', 'refund'] : ['refund'], { success });
    }
    expect(await rulesIn(server, scope)).toMatchObject([
      { tool: 'refund', needs: 'check_policy', status: 'pending_review' },
    ]);
  });
});
