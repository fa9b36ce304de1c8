import { readFileSync } from 'node:fs';
import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { capture } from '../support/fixtures.js';
import { by, soon, tenant, toRecords } from '../support/lifecycle.js';
import { failure } from '../support/results.js';

const app = useApp();
const elsewhere = useApp();

const impersonal = (subjectId) => ({ impersonal: true, ...by(subjectId) });
const lesson = (text) => ({ evaluation: { success: false, lesson: text } });
const tryImport = ({ scope }, source, { store } = app) => store.importScope({ scope, source });
const importInto = async (target, source, instance?) =>
  unwrap(await tryImport(target, source, instance));

/** Everything that a scope holds but its markers, in a fixed order. */
const contents = async (scope) =>
  (await scope.lines()).filter((line) => !/^{"type":"(erasure|end)"/.test(line)).sort();

/** Gives Ada a part in every kind of record. All that she says has the word SECRET. */
async function scopeWithAda() {
  const acme = tenant(app);
  const said = { question: 'SECRET question', intent: 'SECRET intent' };

  const shared = await acme.remember('shared', { ...said, ...impersonal('ada') });
  await acme.run(shared, { question: 'what bo asked', ...by('bo') });
  await acme.run(shared, { ...lesson('SECRET lesson for all.'), ...by('ada') });
  await acme.remember('only_hers', { ...said, ...impersonal('ada') });

  const hers = await acme.remember('SECRET_tool', { ...said, ...by('ada') });
  await acme.run(hers, { question: 'passed on', ...by('bo') });
  await acme.remember('version', { parentId: hers.reasonletId, ...by('bo') });
  const retired = await acme.remember('SECRET_retired', { ...said, ...by('ada') });
  unwrap(await app.store.retire({ scope: acme.scope, reasonletId: retired.reasonletId }));

  const open = await acme.start({ position: 'SECRET', metadata: 'SECRET', ...by('ada') }, 2);
  await acme.start({ parentExecutionId: open.executionId, ...by('bo') }, 1);
  return { acme, shared };
}

describe('an export from before an erase', () => {
  it('changes nothing in the scope that erased the person, and says what it left out', async () => {
    const { acme } = await scopeWithAda();
    const old = await acme.lines();
    await acme.erase('ada');
    const erased = await contents(acme);

    const report = await importInto(acme, old);

    expect(await contents(acme)).toEqual(erased);
    const hers = toRecords(old).filter(({ subjectId }) => subjectId === 'ada');
    // The shared Reasonlet and the tombstone stay, without her.
    expect(report).toMatchObject({
      reasonlets: 0,
      cues: 0,
      executions: 0,
      leftOut: hers.length - 2,
    });
  });

  it.each(['the target', 'the file'])(
    'comes out as the erase left its source, with the marker in %s',
    async (place) => {
      const { acme } = await scopeWithAda();
      const [header, ...records] = await acme.lines();
      await acme.erase('ada');
      const copy = tenant(app);
      if (place === 'the target') await copy.erase('ada');
      else {
        records.unshift((await acme.lines())[1]);
        records.splice(-1, 1, `${JSON.stringify({ type: 'end', records: records.length - 1 })}\n`);
      }

      const report = await importInto(copy, [header, ...records]);

      const withoutUse = (lines) => toRecords(lines).map(({ usedUntil: _, ...rest }) => rest);
      expect(withoutUse(await contents(copy))).toEqual(withoutUse(await contents(acme)));
      expect(report).toMatchObject({
        reasonlets: (await copy.records('reasonlet')).length,
        cues: (await copy.records('cue')).length,
        executions: (await copy.records('execution')).length,
      });
    },
  );

  it("never gives the person's words or id to the codec", async () => {
    const { acme } = await scopeWithAda();
    const seen: unknown[] = [];
    const encode = (text, owner) => (seen.push(text, owner), text);
    const encoding = await boot(app.dataSource, { payloadCodec: { encode, decode: (t) => t } });
    const copy = tenant(app);
    await copy.erase('ada');

    await importInto(copy, await acme.lines(), encoding);

    expect(JSON.stringify(seen)).toContain('what bo asked');
    expect(JSON.stringify(seen)).not.toMatch(/SECRET|"ada"/);
  });

  it('does not clash with the graphs and versions that were learned again since', async () => {
    const acme = tenant(app);
    const { reasonletId: parentId } = await acme.remember('first', by('bo'));
    const learn = async (subjectId) => {
      await acme.remember('version', { parentId, ...by(subjectId) });
      await acme.remember('of_an_agent', impersonal(subjectId));
    };
    await learn('ada');
    const old = await acme.lines();
    await acme.erase('ada');
    await learn('ada');
    const before = await contents(acme);

    expect(await importInto(acme, old)).toMatchObject({ reasonlets: 0, leftOut: 6 });
    expect(await contents(acme)).toEqual(before);
  });

  it('does not bring back times of runs that were pruned before it', async () => {
    const [acme, copy] = [tenant(app), tenant(app)];
    await acme.remember('refund', impersonal('bo'));
    await acme.remember('refund', impersonal('ada'));
    await acme.prune({ executionsEndedBefore: soon() });
    await copy.erase('ada');

    await importInto(copy, await acme.lines());

    const [{ runs, lastRunSubject, lastExecutedAt }] = await copy.records('reasonlet');
    expect([runs, lastRunSubject]).toEqual([2, undefined]);
    expect(lastExecutedAt).toContain('T00:00:00');
  });

  it('restores the person once their marker is deleted as documented', async () => {
    const { acme, shared } = await scopeWithAda();
    const [old, metrics] = [await acme.lines(), await acme.metrics(shared)];
    await acme.erase('ada');
    const statement = /```sql\n(DELETE FROM mnemosyne.erased_subjects[^`]+)```/.exec(
      readFileSync('docs/data-lifecycle.md', 'utf8'),
    )![1];
    await app.dataSource.query(statement.replaceAll("'acme'", `'${acme.scope}'`));

    expect(await importInto(acme, old)).toMatchObject({ reasonlets: 2, executions: 6 });
    expect(await acme.metrics(shared)).toEqual(metrics);
  });

  it('restores the person once the scope is erased', async () => {
    const { acme } = await scopeWithAda();
    const old = await acme.lines();
    await acme.erase('ada');
    unwrap(await app.store.eraseScope({ scope: acme.scope }));

    await importInto(acme, old);

    expect((await acme.lines()).sort()).toEqual(old.sort());
  });
});

describe('an export from after an erase', () => {
  it('carries it to an earlier copy, and brings what the person said afterwards', async () => {
    const { acme, shared } = await scopeWithAda();
    const copy = tenant(app);
    await importInto(copy, await acme.lines());
    const erased = await acme.erase('ada');
    await acme.run(shared, { question: 'back again', ...by('ada') });

    const report = await importInto(copy, await acme.lines());

    expect(report).toMatchObject({ executions: 1, cues: 1, erased });
    expect(report.leftOut).toBeUndefined();
    expect((await copy.lines()).join()).not.toContain('SECRET');
    expect(await copy.metrics(shared)).toEqual(await acme.metrics(shared));
    expect(await copy.records('execution')).toEqual(await acme.records('execution'));
  });

  it('takes a run that began in the copy before it, and keeps one that began after', async () => {
    const [acme, copy] = [tenant(app), tenant(app)];
    const { reasonletId } = await copy.remember('refund', impersonal('bo'));
    const { question, embedding } = capture(copy.scope, { question: 'SECRET' });
    const run = await copy.start({ reasonletId, question, ...by('ada') });
    await acme.erase('ada');
    unwrap(await app.executions.complete({ ...run, outcome: { success: true }, embedding }));
    const later = await copy.remember('later', by('ada'));
    expect(await copy.records('cue')).toHaveLength(3);

    await importInto(copy, await acme.lines());

    expect((await copy.lines()).join()).not.toContain('SECRET');
    expect(await copy.hasExecution(later)).toBe(true);
    expect(await copy.records('reasonlet')).toContainEqual(
      expect.objectContaining({ id: reasonletId, runs: 1, lastRunSubject: 'bo' }),
    );
  });

  it('brings a definition that was written after the erase put the earlier one back', async () => {
    const [acme, copy] = [tenant(app), tenant(app)];
    const { reasonletId: parentId } = await acme.define('v1', 'ship');
    const { reasonletId } = await acme.remember('variant', { parentId, ...by('ada') });
    unwrap(await app.store.approve({ scope: acme.scope, reasonletId }));
    await importInto(copy, await acme.lines());
    await acme.erase('ada');
    const v2 = await acme.define('v2', 'ship');

    await importInto(copy, await acme.lines());

    expect((await copy.reasonlet(v2)).status).toBe('active');
  });

  it('protects a copy of a copy in another database, and names nobody', async () => {
    const { acme } = await scopeWithAda();
    const old = await acme.lines();
    const startedAt = performance.now();
    await acme.erase('ada');
    const [copy, far] = [tenant(app), tenant(elsewhere)];
    await importInto(copy, await acme.lines());
    await copy.erase('cy');
    await importInto(far, await copy.lines(), elsewhere);

    await importInto(far, old, elsewhere);

    expect((await far.lines()).join()).not.toMatch(new RegExp(`SECRET|"ada"|"cy"|${acme.scope}`));
    for (const subjectId of ['ada', 'cy']) {
      const late = await elsewhere.store.remember(capture(far.scope, by(subjectId)), { startedAt });
      expect(late).toEqual(failure('InvalidState', 'erased'));
    }
  });

  it.each([
    [
      'dated in the future',
      (marker) => [{ ...marker, erasedAt: '2999-01-01T00:00:00Z' }],
      'future',
    ],
    [
      'after another record',
      (marker) => [{ type: 'spentKey', keyDigest: marker.digest }, marker],
      'before all other',
    ],
    [
      'under too many keys',
      (marker) =>
        Array.from({ length: 101 }, (_, n) => ({ ...marker, key: String(n).padStart(64, '0') })),
      'at most 100 keys',
    ],
  ])('is refused with a marker %s', async (_, spoil, cause) => {
    const acme = tenant(app);
    await acme.erase('ada');
    const [header, marker] = toRecords(await acme.lines());
    const records = spoil(marker);
    const lines = [header, ...records, { type: 'end', records: records.length }];

    expect(
      await tryImport(tenant(app), lines.map((each) => JSON.stringify(each)).join('\n')),
    ).toEqual(failure('Validation', cause));
  });
});
