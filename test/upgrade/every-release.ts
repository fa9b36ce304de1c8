import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { tenant, toRecords } from '../support/lifecycle.js';
import { chain, run } from './host.js';

const cuesOf = (records) =>
  records
    .filter(({ type }) => type === 'cue')
    .map(({ question, subjectId = '', embedding }) => ({ question, subjectId, embedding }))
    .sort((a, b) => a.question.localeCompare(b.question) || a.subjectId.localeCompare(b.subjectId));

/** What holds after an upgrade from any release. It comes before tests that write. */
export function itKeepsWhatEveryReleaseStores(app, release, kind, scopes) {
  it.each(scopes)('every cue of %s is kept, with its vector and its subject', async (scope) => {
    const exported = toRecords(release.exportOf(scope).trim().split('\n'));

    expect(cuesOf(await tenant(app, scope).records('cue'))).toEqual(cuesOf(exported));
  });

  it('the doctor finds no error', async () => {
    const findings = unwrap(await app.migrator.diagnose());
    expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
  });

  if (kind !== 'database') return;
  it('another scope keeps its run, and refuses work from before its erase', async () => {
    const capture = { ...run('gone', 'hello again'), scope: 'globex', graph: chain('greet') };
    const startedAt = performance.now() - (Date.now() - Date.parse(release.answers.madeAt));

    expect(await app.memory.remember(capture, { startedAt })).toMatchObject({
      error: { message: expect.stringContaining('erased') },
    });
    expect(await tenant(app, 'globex').records('execution')).toMatchObject([{ subjectId: 'kept' }]);
  });
}
