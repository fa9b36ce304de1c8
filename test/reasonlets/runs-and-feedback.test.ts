import { randomUUID } from 'node:crypto';
import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { useApp } from '../support/app.js';
import { failure } from '../support/results.js';
import { A_RUN, FAILED, inNewScope } from './scope.js';

const app = useApp();

it('keeps what the agent, the evaluator and the person said of a run', async () => {
  const { remember, run, judge, runs } = inNewScope(app.store);
  const receipt = await remember();
  const said = {
    outcome: { success: true, durationMs: 12.5, score: 0.75 },
    evaluation: { success: false, score: 0.25 },
    provenance: { source: 'desk', runId: 'run-1', subjectId: 'ada', tags: ['a', 'b'] },
  };
  const recorded = await run(receipt, said);
  expect((await runs(receipt))[0]).toMatchObject({
    ...said,
    id: recorded.executionId,
    status: 'completed',
    feedback: null,
    verdict: { success: false, by: 'evaluator' },
  });

  const feedback = { worked: true, utility: 0, correctness: 1, reusability: 0.5, comment: 'Good' };
  await judge(recorded, feedback);
  expect(await runs(receipt)).toMatchObject([
    { ...said, feedback, verdict: { success: true, by: 'human' } },
    { verdict: { success: true, by: 'agent' } },
  ]);
});

it('keeps the earlier verdict and scores when feedback leaves them out', async () => {
  const { remember, judge, runs, get } = inNewScope(app.store);
  const receipt = await remember();
  await judge(receipt, { utility: 0.5 });
  expect((await get(receipt)).metrics).toMatchObject({ judgedRuns: 0, successes: 1 });

  await judge(receipt, { worked: false });
  await judge(receipt, { comment: 'Slow' });
  expect((await runs(receipt))[0].feedback).toEqual({
    worked: false,
    utility: 0.5,
    comment: 'Slow',
  });
  expect((await get(receipt)).metrics).toMatchObject({ judgedRuns: 1, successes: 0 });
});

it('moves the time of the last success with the verdicts', async () => {
  const { remember, run, judge, runs, get } = inNewScope(app.store);
  const first = await remember();
  const second = await run(first);
  await run(first, FAILED);
  const [thirdAt, secondAt, firstAt] = (await runs(first)).map(({ endedAt }) => endedAt);
  const lastSuccessAt = async () => (await get(first)).metrics.lastSuccessAt;

  expect(await lastSuccessAt()).toEqual(secondAt);
  await judge(second, { worked: false });
  expect(await lastSuccessAt()).toEqual(firstAt);
  await judge(first, { worked: false });
  expect((await get(first)).metrics).toMatchObject({
    lastSuccessAt: null,
    lastExecutedAt: thirdAt,
  });
  await judge(second, { worked: true });
  expect(await lastSuccessAt()).toEqual(secondAt);
});

it('counts any series of runs and changed verdicts as a recount would', async () => {
  const maybe = fc.option(fc.boolean(), { nil: undefined });
  const someRuns = fc.array(fc.tuple(fc.boolean(), maybe), { minLength: 1, maxLength: 6 });
  const someVerdicts = fc.array(fc.tuple(fc.nat(), maybe), { maxLength: 8 });

  const property = fc.asyncProperty(someRuns, someVerdicts, async (planned, verdicts) => {
    const { remember, judge, get } = inNewScope(app.store);
    const runs = await Promise.all(
      planned.map(async ([success, judged]) => {
        const evaluation = judged === undefined ? undefined : { success: judged };
        return { success, judged, receipt: await remember({ outcome: { success }, evaluation }) };
      }),
    );
    for (const [pick, worked] of verdicts) {
      const run = runs[pick % runs.length];
      await judge(run.receipt, { worked });
      run.judged = worked ?? run.judged;
    }

    expect((await get(runs[0].receipt)).metrics).toMatchObject({
      runs: runs.length,
      successes: runs.filter(({ judged, success }) => judged ?? success).length,
      judgedRuns: runs.filter(({ judged }) => judged !== undefined).length,
      judgedSuccesses: runs.filter(({ judged }) => judged).length,
    });
  });
  await fc.assert(property, { seed: 1, numRuns: 30 });
});

it('answers NotFound for an unknown Reasonlet or run', async () => {
  const unknown = randomUUID();

  expect(await app.store.recordExecution({ scope: 'a', reasonletId: unknown, ...A_RUN })).toEqual(
    failure('NotFound', 'reasonletId'),
  );
  expect(await app.store.recordFeedback({ scope: 'a', executionId: unknown })).toEqual(
    failure('NotFound', 'executionId'),
  );
});

it.each([{ utility: 1.01 }, { correctness: -0.01 }, { reusability: NaN }, { worked: 'yes' }])(
  'refuses the feedback %o',
  async (feedback: object) => {
    const input = { scope: 'acme', executionId: randomUUID(), ...feedback };

    expect(await app.store.recordFeedback(input)).toEqual(
      failure('Validation', Object.keys(feedback)[0]),
    );
  },
);
