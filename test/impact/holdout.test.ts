import { metrics } from '@opentelemetry/api';
import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { ReasonletStore, unwrap } from 'nestjs-mnemosyne';
import {
  gate,
  play,
  proceduresIn,
  QUESTION,
  stepsOf,
  TOOLS,
  useReplicas,
} from '../agent/agent-app.js';
import { ENTRY_POINTS } from '../agent/mock-agents.js';
import { DIMENSIONS, graphOf, newScope } from '../support/fixtures.js';
import { until } from '../support/locks.js';

const boot = useReplicas();
const REFUND = ['find_order', 'refund'];
const SUBJECTS = Array.from({ length: 16 }, (_, index) => `person-${index}`);

const recordOf = async ({ executions }, scope, { executionId }) =>
  unwrap(await executions.get({ scope, executionId })).record;
const impactOf = async ({ store }, scope) => unwrap(await store.impact({ scope }));

/** Gives the id of a procedure that the scope has learned. */
async function teach(scope) {
  return (await play(await boot(), { scope }, REFUND)).reasonletId;
}

describe.each(ENTRY_POINTS)('%s', (_, start) => {
  it.each([
    [0, 'withMemory', 'shown'],
    [1, 'without', 'withheld'],
  ])(
    'with a holdout of %i, records what the run was told and did',
    async (holdout, group, part) => {
      const scope = newScope();
      const reasonletId = await teach(scope);
      const app = await boot({ holdout });
      const run = app.agent.run({ scope, subjectId: 'bob' });
      const { prompts, answer } = start(run, [['find_order'], ['decline'], ['refund'], 'Done.']);
      await answer;

      expect(prompts.join().includes('<memory>')).toBe(holdout === 0);
      const record = await recordOf(app, scope, await run.captured);
      expect(record).toMatchObject({
        draw: { group, holdout, by: 'subject' },
        steps: [
          { tool: 'find_order', failed: false },
          { tool: 'decline', failed: true },
          { tool: 'refund', failed: false },
        ],
        tokens: 8,
        durationMs: expect.any(Number),
      });
      expect(record.advice[0]).toEqual({
        afterSteps: 0,
        [part]: expect.objectContaining({ procedures: [reasonletId] }),
        followed: true,
      });
      expect(JSON.stringify(record)).not.toMatch(/kettle|A-1001|too old|Done|bob/);
    },
  );
});

describe('shadow mode', () => {
  it('withholds what was learned from find_procedure too, and still learns', async () => {
    const scope = newScope();
    await teach(scope);
    const app = await boot({ holdout: 1, recall: { automatic: false } });
    const run = app.agent.run({ scope });
    await run.begin({ question: QUESTION, tools: TOOLS });

    expect(await run.find(QUESTION)).toBeUndefined();
    run.end({ status: 'finished', steps: stepsOf(...REFUND), tokens: 120 });
    expect(await run.captured).toMatchObject({ status: 'stored', kind: 'execution_only' });
    expect((await impactOf(app, scope)).notCompared.without).toMatchObject({
      runs: 1,
      tokens: 120,
      advice: { given: 1, followed: 1 },
    });
  });

  it('shows what people defined', async () => {
    const [app, scope] = [await boot({ holdout: 1 }), newScope()];
    const definition = { key: 'refund', name: 'Refund', graph: graphOf('check_policy', 'refund') };
    const { reasonletId } = unwrap(
      await app.memory.define({ scope, ...definition, questions: [QUESTION] }),
    );
    const report = await play(app, { scope }, REFUND);
    expect(report.prompt).toContain('check_policy');
    expect((await recordOf(app, scope, report)).advice[0]).toMatchObject({
      shown: { procedures: [reasonletId] },
      followed: false,
    });
  });

  it("shows people's lessons, and withholds those from errors", async () => {
    const scope = newScope();
    const failed = [{ tool: 'refund', output: 'Error: the order is closed' }];
    const teacher = await boot();
    for (const subjectId of SUBJECTS.slice(0, 3)) {
      const run = teacher.agent.run({ scope, subjectId });
      await run.begin({ question: QUESTION, tools: TOOLS });
      const own = [{ ...failed[0], input: { orderId: subjectId } }];
      run.end({ status: 'finished', steps: [own, ...stepsOf(...REFUND)] });
      await run.captured;
    }
    const text = 'Ask for the receipt.';
    const { lessonId } = unwrap(await teacher.memory.addLesson({ scope, text, tool: 'refund' }));

    const app = await boot({ holdout: 1 });
    const run = app.agent.run({ scope });
    await run.begin({ question: QUESTION, tools: TOOLS });
    const prompt = await run.advise([failed]);
    run.end({ status: 'finished', steps: [failed] });
    expect(prompt).toContain(text);
    expect(prompt).not.toMatch(/closed|find_order/);
    expect(run.shown.at(-1)).toMatchObject({ procedures: [], next: [], lessons: [{ text }] });
    expect((await recordOf(app, scope, await run.captured)).advice.at(-1)).toMatchObject({
      afterSteps: 1,
      shown: { lessons: [lessonId] },
      withheld: { lessons: [expect.any(String)] },
    });
  });

  it('holds no failure against a procedure that the run never saw', async () => {
    const scope = newScope();
    await teach(scope);
    const app = await boot({ holdout: 1 });
    await play(app, { scope }, ['find_order'], { status: 'cut_short' });
    expect(await proceduresIn(app, scope)).toContainEqual({
      tools: 'find_order refund',
      runs: 1,
      successes: 1,
    });
  });
});

describe('whether advice was followed', () => {
  async function playAdvised({ agent }, input, question, tools) {
    const run = agent.run(input);
    await run.begin({ question, tools: TOOLS });
    const steps = stepsOf(...tools);
    for (let made = 1; made <= steps.length; made++) await run.advise(steps.slice(0, made));
    run.end({ status: 'finished', steps });
    return run.captured;
  }
  const followedIn = async (app, scope, report) =>
    (await recordOf(app, scope, report)).advice.map((each) => [each.afterSteps, each.followed]);

  it('is noted for each model call', async () => {
    const [app, scope] = [await boot(), newScope()];
    await teach(scope);
    const report = await playAdvised(app, { scope }, QUESTION, ['find_order+think', 'refund']);
    expect((await followedIn(app, scope, report))[0]).toEqual([0, true]);

    const strayed = await playAdvised(app, { scope }, QUESTION, ['track_parcel']);
    expect(await followedIn(app, scope, strayed)).toEqual([[0, false]]);
  });

  it('goes on through the turns of a task', async () => {
    const [app, scope] = [await boot(), newScope()];
    const definition = { key: 'refund', name: 'Refund', graph: graphOf(...REFUND) };
    unwrap(await app.memory.define({ scope, ...definition, questions: [QUESTION] }));
    await playAdvised(app, { scope, task: 'ticket' }, QUESTION, ['find_order']);
    const report = await playAdvised(app, { scope, task: 'ticket' }, 'yes', ['refund']);
    expect(await followedIn(app, scope, report)).toEqual([
      [0, true],
      [1, true],
      [1, true],
      [2, undefined],
    ]);
  });
});

describe('the draw', () => {
  it('keeps a subject in one group on every replica', async () => {
    const scope = 'subjects';
    await teach(scope);
    const groupsOn = async (app) => {
      const shown = [];
      for (const subjectId of SUBJECTS) {
        shown.push(Boolean((await play(app, { scope, subjectId }, REFUND)).prompt));
      }
      return shown;
    };
    const first = await groupsOn(await boot({ holdout: 0.5 }));
    expect(new Set(first).size).toBe(2);
    expect(await groupsOn(await boot({ holdout: 0.5 }))).toEqual(first);
  });

  it.each([
    [0.5, 0.5],
    [0.5, 0.9],
    [0.5, 0],
    [0, 1],
  ])('keeps a task in one group on replicas with holdouts of %d and %d', async (one, other) => {
    const scope = `tasks-${one}-${other}`;
    await teach(scope);
    const [first, second] = [await boot({ holdout: one }), await boot({ holdout: other })];
    const groups = new Set();
    for (const task of SUBJECTS.slice(0, 8)) {
      const input = { scope, task, subjectId: 'ada' };
      const turns = [
        await play(first, input, [], { tokens: 10 }),
        await play(second, input, REFUND, { tokens: 5 }),
      ];
      const record = await recordOf(first, scope, await second.agent.finishTask({ scope, task }));

      expect(record).toMatchObject({ draw: { by: 'task', holdout: one }, tokens: 15 });
      const isShown = record.draw.group === 'withMemory';
      expect(turns.map(({ prompt }) => Boolean(prompt))).toEqual([isShown, isShown]);
      groups.add(record.draw.group);
    }
    expect(groups.size).toBe(one === 0 ? 1 : 2);
  });

  it('gives a task one group when two replicas start it at once', async () => {
    const scope = 'races';
    await teach(scope);
    const replicas = [await boot({ holdout: 0.01 }), await boot({ holdout: 0.99 })];
    for (const task of SUBJECTS.slice(0, 6)) {
      const turns = await Promise.all(replicas.map((app) => play(app, { scope, task }, REFUND)));
      const isShown = (await recordOf(replicas[0], scope, turns[0])).draw.group === 'withMemory';
      expect(turns.map(({ prompt }) => Boolean(prompt))).toEqual([isShown, isShown]);
    }
  });

  it('is refused beside a custom store', async () => {
    const store = Object.assign(Object.create(ReasonletStore.prototype), {
      dimensions: DIMENSIONS,
      remember: jest.fn(),
    });
    await expect(boot({ holdout: 0.1 }, { store, dataSource: undefined })).rejects.toThrow(
      'custom store',
    );
  });

  it.each([-0.1, 10, NaN, '', true])('refuses a holdout of %p', async (holdout) => {
    await expect(boot({ holdout })).rejects.toThrow('holdout');
  });
});

describe('under a holdout', () => {
  const inBothGroups = async (app, scope, name) => {
    const { withMemory, without } = await impactOf(app, scope);
    return withMemory[name] + without[name];
  };

  it('judges runs and tasks that called no tool, and takes feedback on them', async () => {
    const success = jest.fn(() => false);
    const [app, scope] = [await boot({ holdout: 1, success }), newScope()];
    const single = await play(app, { scope }, [], { answer: 'I cannot help.' });
    await play(app, { scope, task: 'ticket' }, []);
    const reports = [
      single,
      await app.agent.finishTask({ scope, task: 'ticket' }),
      await app.agent.finishTask({ scope, task: 'ticket' }),
      await play(app, { scope }, ['refund!']),
      await play(app, { scope }, [], { status: 'cut_short' }),
    ];
    for (const report of reports) {
      expect(report).toMatchObject({ status: 'recorded', verdict: { success: false } });
    }
    expect(success).toHaveBeenCalledTimes(3);
    expect(await proceduresIn(app, scope)).toEqual([]);

    unwrap(
      await app.store.recordFeedback({ scope, executionId: single.executionId, worked: true }),
    );
    const { without } = (await impactOf(app, scope)).notCompared;
    expect(without).toMatchObject({ runs: 4, unjudged: 0, successRate: 0.25 });
  });

  it('shows the evaluator the same in both groups', async () => {
    const scope = 'evaluated';
    await teach(scope);
    const seen = new Set();
    const evaluator = async ({ question, graph, calls, answer }) => {
      seen.add(JSON.stringify({ question, graph, calls, answer }));
      return { success: false };
    };
    const app = await boot({ holdout: 0.5, success: 'evaluator' }, { evaluator });
    const groups = new Set();
    for (const subjectId of SUBJECTS.slice(0, 4)) {
      const report = await play(app, { scope, subjectId }, ['find_order', 'refund!']);
      groups.add(Boolean(report.prompt));
    }
    expect([groups.size, seen.size]).toEqual([2, 1]);
  });

  it('counts every run that gets no verdict', async () => {
    const guard = async ({ answer }) => ({ allow: answer !== 'rude' });
    const success = ({ answer }) => (answer === 'unsure' ? undefined : true);
    const [app, scope] = [await boot({ holdout: 0.5, success }, { guard }), newScope()];

    await play(app, { scope }, REFUND, { status: 'error' });
    await play(app, { scope, task: 'broken' }, REFUND, { status: 'error' });
    expect(await inBothGroups(app, scope, 'errored')).toBe(2);

    await play(app, { scope }, REFUND, { answer: 'unsure' });
    await play(app, { scope }, REFUND, { answer: 'rude' });
    await play(app, { scope }, REFUND, { question: 'thanks' });
    await play(app, { scope }, REFUND, { status: 'aborted' });
    await play(app, { scope }, REFUND, { status: 'abandoned' });
    await play(app, { scope, task: 'aborted' }, REFUND, { status: 'aborted' });
    await play(app, { scope, task: 'open' }, REFUND);
    expect(await inBothGroups(app, scope, 'unjudged')).toBe(7);
    expect(await inBothGroups(app, scope, 'runs')).toBe(9);
  });

  it('counts a run once that ends after it was given up as idle', async () => {
    const [app, scope] = [await boot({ holdout: 0.5, idleTimeoutMs: 1 }), newScope()];
    const run = app.agent.run({ scope });
    await run.begin({ question: QUESTION, tools: TOOLS });
    await until(async () => (await inBothGroups(app, scope, 'unjudged')) === 1);

    run.end({ status: 'finished', steps: stepsOf(...REFUND) });
    await app.agent.settled();
    expect(await inBothGroups(app, scope, 'unjudged')).toBe(0);
    expect(await inBothGroups(app, scope, 'runs')).toBe(1);
  });

  it('keeps the record of a run that another replica judges', async () => {
    const scope = newScope();
    const asked = gate();
    const neverAnswers = () => new Promise(() => asked.open());
    const options = { holdout: 1, success: 'evaluator', source: scope };
    const stopping = await boot(
      { ...options, queue: { drainTimeoutMs: 1 } },
      { evaluator: neverAnswers },
    );
    const report = play(stopping, { scope }, [], { tokens: 7 });
    await asked.opened;
    await stopping.module.close();
    expect(await report).toMatchObject({ status: 'deferred' });

    const evaluator = async () => ({ success: true });
    const app = await boot({ ...options, holdout: 0, queue: { leaseMs: 50 } }, { evaluator });
    const shadowRuns = async () => (await impactOf(app, scope)).notCompared.without;
    await until(async () => (await shadowRuns()).unjudged === 0);
    expect(await shadowRuns()).toMatchObject({ runs: 1, successRate: 1, tokens: 7 });
  });
});

it('stores no run without a tool call when there is no holdout', async () => {
  const [app, scope] = [await boot(), newScope()];
  expect(await play(app, { scope }, [])).toMatchObject({ status: 'skipped', reason: 'no_tools' });
  await play(app, { scope }, REFUND, { status: 'error' });
  expect(unwrap(await app.executions.list({ scope })).items).toEqual([]);
});

describe('OpenTelemetry', () => {
  afterEach(() => metrics.disable());

  it('counts runs, verdicts and advice by group', async () => {
    const scope = newScope();
    await teach(scope);
    const totals = {};
    const createCounter = (name) => ({
      add(amount, attributes) {
        const key = [name, ...Object.values(attributes)].join(' ');
        totals[key] = (totals[key] ?? 0) + amount;
      },
    });
    const createHistogram = () => ({ record: () => undefined });
    metrics.setGlobalMeterProvider({ getMeter: () => ({ createCounter, createHistogram }) });

    await play(await boot(), { scope }, REFUND);
    const shadow = await boot({ holdout: 1, success: () => false });
    await play(shadow, { scope, task: 'ticket' }, ['track_parcel']);
    await shadow.agent.finishTask({ scope, task: 'ticket' });

    expect(totals).toEqual({
      'mnemosyne.agent.runs withMemory 0': 1,
      'mnemosyne.agent.verdicts withMemory 0 true': 1,
      'mnemosyne.agent.calls.model withMemory 0': 2,
      'mnemosyne.agent.calls.prefetched withMemory 0': 0,
      'mnemosyne.agent.calls.held withMemory 0': 0,
      'mnemosyne.agent.advice.shown withMemory 0': 1,
      'mnemosyne.agent.advice.followed withMemory 0': 1,
      'mnemosyne.agent.runs without 1': 1,
      'mnemosyne.agent.verdicts without 1 false': 1,
      'mnemosyne.agent.calls.model without 1': 1,
      'mnemosyne.agent.calls.prefetched without 1': 0,
      'mnemosyne.agent.calls.held without 1': 0,
      'mnemosyne.agent.advice.shown without 1': 1,
      'mnemosyne.agent.advice.followed without 1': 0,
    });
  });
});

it('records no unjudged run that was under way when its subject was erased', async () => {
  const [app, ada] = [await boot({ holdout: 1 }), { scope: newScope(), subjectId: 'ada' }];
  const run = app.agent.run(ada);
  await run.begin({ question: QUESTION, tools: TOOLS });
  unwrap(await app.store.eraseSubject(ada));
  run.end({ status: 'error' });
  await run.captured;
  expect(unwrap(await app.executions.list({ scope: ada.scope })).items).toEqual([]);
});
