import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { graphOf } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { A_RUN, inNewScope } from './scope.js';

const app = useApp();
const REVIEWED = { requireReview: true };

describe('review', () => {
  it('hides new Reasonlets and versions, with all they learn, until approved', async () => {
    const { store } = await boot(app.dataSource, REVIEWED);
    const { scope, remember, search, cuedBy } = inNewScope(store);
    const root = await remember({ question: 'first' });
    await remember({ question: 'second' });
    const version = await remember({ graph: graphOf('b'), parentId: root.reasonletId });
    expect([root.status, version.status]).toEqual(['pending_review', 'pending_review']);
    expect(await search('first')).toEqual([]);

    unwrap(await store.approve({ scope, ...root }));
    unwrap(await store.approve({ scope, ...root }));
    expect(await search('first')).toMatchObject([{ reasonlet: { status: 'active' } }]);
    expect(await cuedBy('second')).toEqual([root.reasonletId]);
  });

  it('leaves a tombstone of a rejected one, which cannot be approved', async () => {
    const { scope, remember, search } = inNewScope(app.store);
    const receipt = await remember({}, REVIEWED);
    unwrap(await app.store.reject({ scope, ...receipt }));

    expect(await remember()).toMatchObject({ kind: 'execution_only', status: 'retired' });
    expect(await app.store.approve({ scope, ...receipt })).toEqual(failure('InvalidState'));
    expect(await search('anything')).toEqual([]);
  });

  it('passes no cue of a rejected version to its lineage', async () => {
    const { scope, remember, cuedBy } = inNewScope(app.store);
    const parentId = (await remember()).reasonletId;
    const version = await remember({ graph: graphOf('b'), parentId, question: 'bad' }, REVIEWED);
    unwrap(await app.store.reject({ scope, ...version }));

    expect(await cuedBy('bad')).toEqual([]);
  });

  it('does not reject an active Reasonlet', async () => {
    const { scope, remember } = inNewScope(app.store);

    expect(await app.store.reject({ scope, ...(await remember()) })).toEqual(
      failure('InvalidState', 'retire it instead'),
    );
  });
});

describe('retire', () => {
  it('leaves a tombstone that the same graph does not revive', async () => {
    const { scope, remember, get, search } = inNewScope(app.store);
    const receipt = await remember();
    unwrap(await app.store.retire({ scope, ...receipt }));
    unwrap(await app.store.retire({ scope, ...receipt }));

    expect(await remember({ question: 'again' })).toMatchObject({
      kind: 'execution_only',
      reasonletId: receipt.reasonletId,
      status: 'retired',
    });
    expect(await get(receipt)).toMatchObject({
      reasonlet: { status: 'retired' },
      metrics: { runs: 2 },
    });
    expect(await search('again')).toEqual([]);
  });

  it('is refused while an unfinished execution needs the Reasonlet', async () => {
    const { scope, remember } = inNewScope(app.store);
    const ref = { scope, reasonletId: (await remember()).reasonletId };
    const { provenance } = A_RUN;
    const started = unwrap(await app.executions.start({ ...ref, provenance, position: 0 }));
    expect(await app.store.retire(ref)).toEqual(failure('InvalidState', 'unfinished'));

    unwrap(await app.executions.cancel({ scope, ...started }));
    expect((await app.store.retire(ref)).ok).toBe(true);
  });
});
