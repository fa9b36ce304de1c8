import { createReadStream } from 'node:fs';
import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { newScope, vectorOf } from '../support/fixtures.js';
import { by, tenant, toRecords } from '../support/lifecycle.js';
import { failure } from '../support/results.js';
import { sampleScope } from './sample-scope.js';

const app = useApp();
const elsewhere = useApp();

async function observe(instance, scope, { reasonletId }) {
  const { store, executions } = instance;
  const query = { scope, embedding: vectorOf('refund'), limit: 10 };
  return [
    await store.search(query),
    await store.findCandidates({ ...query, minSimilarity: -1 }),
    await store.list({ scope }),
    await store.lineage({ scope, reasonletId }),
    await executions.list({ scope }),
  ].map(unwrap);
}

it.each([
  ['into an empty database', () => elsewhere, (scope) => scope],
  ['under another name', () => app, newScope],
])('a scope imported %s gives the same answers and the same export', async (_, target, name) => {
  const { acme, refund } = await sampleScope(app);
  const copy = tenant(target(), name(acme.scope));
  const source = unwrap(await app.store.exportScope({ scope: acme.scope }));

  const report = unwrap(await target().store.importScope({ scope: copy.scope, source }));
  expect(report).toEqual({ reasonlets: 5, cues: 5, executions: 7, skipped: 0 });
  expect(await observe(target(), copy.scope, refund)).toEqual(
    await observe(app, acme.scope, refund),
  );
  expect((await copy.lines()).sort()).toEqual((await acme.lines()).sort());
});

it('imports a file of format 1, whose executions and keys carry on', async () => {
  const acme = tenant(app);
  const source = createReadStream(new URL('fixtures/format-1.jsonl', import.meta.url));
  const report = unwrap(await app.store.importScope({ scope: acme.scope, source }));
  expect(report).toEqual({ reasonlets: 5, cues: 5, executions: 7, skipped: 0 });

  const run = await acme.start({ idempotencyKey: 'chat', ...by('ada') });
  expect(unwrap(await app.executions.position(run))).toEqual({ position: 3, nextOrdinal: 3 });
  expect((await acme.execution(run)).metadata).toEqual({ z: '\0', a: null });
  await expect(acme.start({ idempotencyKey: 'pruned' })).rejects.toMatchObject({
    code: 'InvalidState',
  });
  expect((await acme.define('ship')).kind).toBe('unchanged');
  expect((await acme.remember('bad')).status).toBe('retired');

  const [hit] = unwrap(
    await app.store.search({ scope: acme.scope, embedding: vectorOf('refund'), limit: 1 }),
  );
  expect(hit).toMatchObject({ similarity: expect.closeTo(1), metrics: { runs: 2, judgedRuns: 1 } });
});

it('applies feedback to the right one of the recent runs of format 1', async () => {
  const acme = tenant(app);
  const source = createReadStream(new URL('fixtures/format-1.jsonl', import.meta.url));
  unwrap(await app.store.importScope({ scope: acme.scope, source }));
  const earlier = (await acme.records('execution')).find(({ subjectId }) => subjectId === 'ada');

  const run = { scope: acme.scope, executionId: earlier.id };
  unwrap(await app.store.recordFeedback({ ...run, worked: false }));

  const reasonlets = await acme.records('reasonlet');
  expect(reasonlets.find(({ id }) => id === earlier.reasonletId).recentVerdicts).toBe('SF');
});

it('adds nothing the second time, even when both imports run at once', async () => {
  const lines = await (await sampleScope(app)).acme.lines();
  const copy = tenant(app);
  const reports = await Promise.all(
    [1, 2].map(() => app.store.importScope({ scope: copy.scope, source: lines })),
  );
  expect(reports.map(unwrap)).toContainEqual({
    reasonlets: 0,
    cues: 0,
    executions: 0,
    skipped: lines.length - 2,
  });
  expect((await copy.lines()).sort()).toEqual(lines.sort());
});

it('imports a log that spans batches, and one that an operator deleted whole', async () => {
  const [acme, copy] = [tenant(app), tenant(app)];
  await acme.completed({}, 2);
  await app.dataSource.query('DELETE FROM mnemosyne.inputs WHERE scope = $1', [acme.scope]);
  const long = await acme.start({}, 520);
  unwrap(await app.store.importScope({ scope: copy.scope, source: await acme.lines() }));
  expect(await app.executions.inputs(copy.ref(long))).toEqual(await app.executions.inputs(long));
});

it("exports one person's data and nobody else's", async () => {
  const { acme } = await sampleScope(app);
  await sampleScope(app);
  const exported = async (subjectId) =>
    unwrap(await app.store.exportSubject({ scope: acme.scope, subjectId })).toArray();
  const types = (lines) =>
    toRecords(lines)
      .map(({ type }) => type)
      .join(' ');

  const [ada, bo] = [await exported('ada'), await exported('bo')];
  expect(types(ada)).toBe(
    'header reasonlet cue execution execution input input input position end',
  );
  expect(types(bo)).toBe('header cue cue execution execution execution input position end');
  expect(ada.join()).not.toMatch(/"bo"|reçu|"runs"|runNumber|redundancy/);
  expect(bo.join()).not.toContain('"ada"');
  expect(bo.join()).toContain('reçu');
  expect(types(await exported('cy'))).toBe('header end');
  expect(await app.store.importScope({ scope: newScope(), source: ada })).toEqual(
    failure('Validation', 'line 1: kind'),
  );
});
