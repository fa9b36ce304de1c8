import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { capture, newScope } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { addRuns, recordOf } from './runs.js';
import { Experiment } from './simulation.js';

const app = useApp();
const impactOf = async (query) => unwrap(await app.store.impact(query));
const recordIn = async (scope, { executionId }) =>
  unwrap(await app.executions.get({ scope, executionId })).record;

async function start(scope) {
  const input = { scope, provenance: { source: 'test' }, position: 0 };
  return { scope, ...unwrap(await app.executions.start(input)) };
}

describe("a run's record", () => {
  const shown = { procedures: [randomUUID()], next: [], lessons: [randomUUID()] };
  const withheld = { ...shown, next: [{ tool: 'refund', confidence: 0.9, runs: 12 }] };
  const record = recordOf('without', {
    advice: [{ afterSteps: 1, shown, withheld, followed: true }],
  });

  it('is kept by each call that ends a run', async () => {
    const scope = newScope();
    const remembered = unwrap(await app.store.remember(capture(scope, { record })));
    const { reasonletId } = remembered;
    const { outcome, provenance } = capture(scope);
    const recorded = unwrap(
      await app.store.recordExecution({ scope, reasonletId, outcome, provenance, record }),
    );
    const ended = [await start(scope), await start(scope), await start(scope)];
    unwrap(await app.executions.complete({ ...ended[0], outcome, record }));
    unwrap(await app.executions.fail({ ...ended[1], failure: 'why', record }));
    unwrap(await app.executions.cancel({ ...ended[2], record }));

    for (const run of [remembered, recorded, ...ended]) {
      expect(await recordIn(scope, run)).toEqual(record);
    }
    expect((await impactOf({ scope })).without).toEqual({
      ...{ runs: 5, errored: 0, unjudged: 1, successRate: 0.75 },
      ...{ toolCalls: 2, toolErrors: 1, tokens: 100, durationMs: 40 },
      ...{ modelCalls: null, prefetchedCalls: 0, heldCalls: 0 },
      advice: { given: 5, followed: 5 },
    });
  });

  it('is exported, imported, erased and pruned with its run', async () => {
    const [scope, copy] = [newScope(), newScope()];
    const provenance = { source: 'test', subjectId: 'ada' };
    const adas = unwrap(await app.store.remember(capture(scope, { record, provenance })));
    await addRuns(app, scope, 'withMemory', { succeeded: 2, failed: 1 });

    const source = unwrap(await app.store.exportScope({ scope }));
    unwrap(await app.store.importScope({ scope: copy, source }));
    expect(await recordIn(copy, adas)).toEqual(record);
    expect(await impactOf({ scope: copy })).toEqual(await impactOf({ scope }));
    const own = await text(unwrap(await app.store.exportSubject({ scope, subjectId: 'ada' })));
    expect(own).toContain(shown.lessons[0]);

    unwrap(await app.store.eraseSubject({ scope, subjectId: 'ada' }));
    expect(await impactOf({ scope })).toMatchObject({
      withMemory: { runs: 3 },
      without: { runs: 0 },
    });
    unwrap(await app.store.prune({ scope, executionsEndedBefore: new Date(Date.now() + 60_000) }));
    expect((await impactOf({ scope })).withMemory.runs).toBe(0);
  });

  it.each([
    ['record: Unrecognized key', { question: 'my words' }],
    [
      'record.advice[0].shown.lessons[0]',
      { advice: [{ afterSteps: 0, shown: { ...shown, lessons: ['text'] } }] },
    ],
    ['record.draw.group', { draw: { ...record.draw, holdout: 0 } }],
    ['record.steps', { steps: Array(1_001).fill(record.steps[0]) }],
    ['record.tokens', { tokens: -1 }],
  ])('is refused with "%s"', async (message, change) => {
    const input = capture(newScope(), { record: { ...record, ...change } });
    expect(await app.store.remember(input)).toEqual(failure('Validation', message));
  });
});

describe('the report', () => {
  it('gives both groups and their differences, and follows later feedback', async () => {
    const scope = newScope();
    const good = await addRuns(app, scope, 'withMemory', { succeeded: 22, failed: 12, tokens: 80 });
    await addRuns(app, scope, 'without', { succeeded: 4, failed: 30 });

    expect(await impactOf({ scope })).toMatchObject({
      withMemory: { runs: 34, successRate: 22 / 34 },
      without: { runs: 34, successRate: 4 / 34 },
      difference: {
        successRate: { low: expect.closeTo(0.015, 3), high: expect.closeTo(0.985, 3) },
        tokens: { estimate: -20, low: -20, high: -20 },
      },
      verdict: 'helps',
      runsNeeded: null,
      summary:
        'Memory helps: with it, the success rate is 52.9 points higher (95% interval: 1.5 to 98.5).',
    });

    unwrap(await app.store.recordFeedback({ scope, ...good[0], worked: false }));
    expect(await impactOf({ scope })).toMatchObject({
      withMemory: { successRate: 21 / 34 },
      verdict: 'unclear',
      summary: expect.stringMatching(/^It is unclear .* about [\d,]+ more runs/),
    });
  });

  it('takes runs that share a draw for one piece of evidence', async () => {
    const scope = newScope();
    await addRuns(app, scope, 'withMemory', { succeeded: 30, bucket: 1 });
    await addRuns(app, scope, 'without', { failed: 30, bucket: 2 });
    expect((await impactOf({ scope })).verdict).toBe('unclear');
  });

  it('does not take a change of the holdout for an effect', async () => {
    const scope = newScope();
    await addRuns(app, scope, 'withMemory', { failed: 20 });
    await addRuns(app, scope, 'without', { failed: 20 });
    await addRuns(app, scope, 'withMemory', { succeeded: 36, holdout: 0.1 });
    await addRuns(app, scope, 'without', { succeeded: 4, holdout: 0.1 });
    expect((await impactOf({ scope })).difference.successRate.estimate).toBeCloseTo(0, 9);
  });

  it('counts errored runs apart from other runs without a verdict', async () => {
    const scope = newScope();
    for (const errored of [true, false, false]) {
      const record = recordOf('withMemory', { errored });
      unwrap(await app.executions.cancel({ ...(await start(scope)), record }));
    }
    expect(await impactOf({ scope })).toMatchObject({
      withMemory: { runs: 3, errored: 1, unjudged: 2, successRate: null },
      summary: 'There is nothing to compare: no run with memory has a verdict yet.',
    });
  });

  it('takes no verdict from runs that broke off, and adds up as the simulations do', async () => {
    const scope = newScope();
    await addRuns(app, scope, 'withMemory', { succeeded: 60 });
    await addRuns(app, scope, 'without', { succeeded: 40, failed: 20 });
    expect((await impactOf({ scope })).verdict).toBe('helps');

    const simulated = new Experiment(undefined)
      .given('withMemory', 60, 60)
      .given('without', 40, 60);
    for (let bucket = 50; bucket < 70; bucket++) {
      const record = recordOf('withMemory', { bucket, errored: bucket % 2 === 0 });
      unwrap(await app.executions.cancel({ ...(await start(scope)), record }));
      simulated.add(record.draw, undefined);
    }
    expect(await impactOf({ scope })).toMatchObject({
      verdict: 'unclear',
      difference: { successRate: simulated.report().difference.successRate },
      summary: expect.stringContaining('too many runs broke off'),
    });
  });

  it('invents no figure without a holdout, or in shadow mode', async () => {
    const scope = newScope();
    await addRuns(app, scope, 'withMemory', { succeeded: 3, holdout: 0 });
    unwrap(await app.store.remember(capture(scope)));
    const noFigures = { successRate: null, toolCalls: null, toolErrors: null, tokens: null };
    const nothing = {
      withMemory: { runs: 0, ...noFigures },
      without: { runs: 0, ...noFigures },
      ...{ difference: noFigures, verdict: 'unclear', runsNeeded: null, weeks: [] },
    };
    expect(await impactOf({ scope })).toMatchObject({
      ...nothing,
      summary: 'There is nothing to compare: no run was made under a holdout.',
    });

    await addRuns(app, scope, 'without', { failed: 2, holdout: 1 });
    expect(await impactOf({ scope })).toMatchObject({
      ...nothing,
      notCompared: { withMemory: { runs: 3 }, without: { runs: 2, successRate: 0 } },
      summary: expect.stringContaining('shadow mode'),
    });
  });

  it('goes by week, period, agent and scope', async () => {
    const [scope, other, source] = [newScope(), newScope(), randomUUID()];
    const early = await addRuns(app, scope, 'withMemory', { succeeded: 2, source });
    await addRuns(app, scope, 'without', { failed: 3, source });
    await addRuns(app, scope, 'without', { failed: 1 });
    await addRuns(app, other, 'without', { failed: 5, source });
    const sunday = new Date('2024-03-10T23:59:59Z');
    await app.dataSource.query(
      'UPDATE mnemosyne.executions SET started_at = $1 WHERE id = ANY ($2)',
      [sunday, early.map(({ executionId }) => executionId)],
    );
    const runsOf = ({ withMemory, without }) => [withMemory.runs, without.runs];

    const { weeks } = await impactOf({ scope });
    expect(weeks[0].start).toEqual(new Date('2024-03-04T00:00:00Z'));
    expect(weeks.map(runsOf)).toEqual([
      [2, 0],
      [0, 4],
    ]);
    expect(runsOf(await impactOf({ scope, since: sunday, source }))).toEqual([2, 3]);
    expect(runsOf(await impactOf({ scope, since: new Date('2024-03-11') }))).toEqual([0, 4]);
    expect(runsOf(await impactOf({ scope, until: sunday }))).toEqual([0, 0]);
    expect(runsOf(await impactOf({ source }))).toEqual([2, 8]);
  });

  it("covers the host's scopes under withTenant, and refuses without them", async () => {
    const scopes = [newScope(), newScope()];
    await addRuns(app, scopes[0], 'withMemory', { succeeded: 2 });
    await addRuns(app, scopes[1], 'without', { failed: 3 });
    const entered = [];
    const withTenant = (scope, work) => entered.push(scope) && work(app.dataSource.manager);

    const { store } = await boot(app.dataSource, { withTenant, scopes: () => scopes });
    const report = unwrap(await store.impact({}));
    expect(report).toMatchObject({ withMemory: { runs: 2 }, without: { runs: 3 } });
    expect(entered).toEqual(scopes);

    const withoutScopes = await boot(app.dataSource, { withTenant });
    expect(await withoutScopes.store.impact({})).toEqual(failure('Unsupported', 'scopes option'));
  });
});
