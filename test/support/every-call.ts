import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import type { boot } from './app.js';
import { capture, graphOf, newScope, vectorOf } from './fixtures.js';

type Services = Pick<Awaited<ReturnType<typeof boot>>, 'store' | 'executions'>;

const outcome = { success: true };
const provenance = { source: 'test', subjectId: 'ada' };
const embedding = vectorOf('refund');
const definition = { key: 'ship', name: 'Ship', graph: graphOf('ship') };
const cues = [{ question: 'refund', embedding }];

/** A well-formed input, less its scope, for each method of the store and the executions. */
export function everyCall({
  reasonletId = randomUUID() as string,
  executionId = reasonletId,
} = {}) {
  const { scope: _, ...remembered } = capture('', { provenance });
  const store = {
    remember: { ...remembered, parentId: reasonletId },
    search: { embedding, limit: 5 },
    findCandidates: { embedding, limit: 5, minSimilarity: -1 },
    recordExecution: { reasonletId, outcome, provenance },
    recordFeedback: { executionId, worked: false },
    define: { ...definition, cues },
    getDefinition: { key: definition.key },
    get: { reasonletId },
    list: {},
    listTools: {},
    listProcedures: {},
    activity: { since: new Date(0) },
    impact: {},
    listQuestions: { reasonletId },
    rename: { reasonletId, name: 'Refund' },
    lineage: { reasonletId },
    listExecutions: { reasonletId },
    approve: { reasonletId },
    reject: { reasonletId },
    retire: { reasonletId },
    addLesson: { text: 'Be brief.', tool: 'refund' },
    listLessons: {},
    approveLesson: { lessonId: reasonletId },
    retireLesson: { lessonId: reasonletId },
    exportScope: {},
    exportSubject: { subjectId: 'ada' },
    eraseSubject: { subjectId: 'ada' },
    eraseScope: {},
  };
  const executions = {
    start: { reasonletId, provenance, position: 0 },
    step: { executionId, ordinal: 0, input: 0, position: 1 },
    complete: { executionId, outcome },
    fail: { executionId, failure: 'why' },
    cancel: { executionId },
    reopen: { executionId },
    moveTo: { executionId, reasonletId },
    get: { executionId },
    find: { idempotencyKey: 'ticket-1' },
    position: { executionId },
    inputs: { executionId },
    children: { executionId },
    countOn: { reasonletId },
    list: {},
  };
  return Object.entries({ store, executions }).flatMap(([service, inputs]) =>
    Object.entries(inputs).map(([method, input]) => ({
      name: `${service}.${method}`,
      input: input as Record<string, unknown>,
      send: (app, changes) => app[service][method]({ ...input, ...changes }),
    })),
  );
}

/** Takes a scope through its whole life, to show that a deployment can run each kind of statement. */
export async function expectEverythingToWork(app: Services, scope = newScope(), options = {}) {
  const { store, executions } = app;
  const review = { ...options, requireReview: true };
  const first = unwrap(await store.remember(capture(scope, { provenance }), review));
  const ref = { scope, reasonletId: first.reasonletId };
  unwrap(await store.approve(ref, options));
  const version = capture(scope, { graph: graphOf('b'), parentId: ref.reasonletId });
  (await store.rememberMany([version], options)).map(unwrap);
  unwrap(await store.define({ scope, ...definition, cues }, options));
  const errors = [{ tool: 'refund', text: 'declined' }];
  unwrap(await store.recordExecution({ ...ref, outcome, provenance, errors, ...cues[0] }, options));
  const { lessonId } = unwrap(await store.addLesson({ ...ref, text: 'Be brief.' }, options));
  unwrap(await store.retireLesson({ scope, lessonId }, options));
  expect(unwrap(await store.listLessons({ scope }, options)).items).toHaveLength(1);
  unwrap(
    await store.recordFeedback({ scope, executionId: first.executionId, worked: false }, options),
  );

  const run = {
    scope,
    ...unwrap(await executions.start({ ...ref, provenance, position: 0 }, options)),
  };
  unwrap(await executions.step({ ...run, ordinal: 0, input: 'go', position: 1 }, options));
  unwrap(await executions.complete({ ...run, outcome }, options));

  const query = { scope, embedding, limit: 5 };
  expect(unwrap(await store.search(query, options))).toHaveLength(3);
  expect(unwrap(await store.findCandidates({ ...query, minSimilarity: -1 }, options))).toHaveLength(
    2,
  );
  expect(unwrap(await store.get(ref, options)).metrics).toMatchObject({ runs: 3, successes: 2 });
  expect(unwrap(await store.listExecutions(ref, options)).items).toHaveLength(3);
  unwrap(await store.retire(ref, options));

  const exported = await text(unwrap(await store.exportScope({ scope }, options)));
  expect(unwrap(await store.eraseScope({ scope }, options)).reasonlets).toBe(3);
  expect(unwrap(await store.importScope({ scope, source: [exported] }, options)).reasonlets).toBe(
    3,
  );
  expect(unwrap(await store.eraseSubject({ scope, subjectId: 'ada' }, options)).executions).toBe(3);

  const soon = new Date(Date.now() + 60_000);
  const policy = { scope, executionsEndedBefore: soon, reasonletsUnusedSince: soon };
  expect(unwrap(await store.prune(policy, options)).executions).toBe(1);
}
