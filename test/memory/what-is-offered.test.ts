import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { graphOf } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { idsOf, QUESTION, useInstances } from './instances.js';

const open = useInstances();

function define({ memory, scope }, overrides = {}) {
  const definition = { key: 'refund', name: 'Refund', graph: graphOf('refund') };
  return memory.define({ scope, ...definition, questions: [QUESTION, 'money back'], ...overrides });
}

describe('define', () => {
  it('offers a procedure from the start, with no run and no review', async () => {
    const desk = await open({ requireReview: true });
    expect(unwrap(await define(desk))).toMatchObject({ kind: 'new_reasonlet', status: 'active' });
    expect(unwrap(await desk.recall({ question: 'money back please' }))).toMatchObject([
      { reasonlet: { name: 'Refund' }, evidence: { runs: 0, authored: true } },
    ]);
  });

  it('changes nothing when it is called again', async () => {
    const desk = await open();
    const first = unwrap(await define(desk));
    const before = await desk.stored();
    const again = unwrap(await define(desk, { questions: ['money back', QUESTION, QUESTION] }));
    expect(again).toEqual({ ...first, kind: 'unchanged' });
    expect(await desk.stored()).toEqual(before);
  });

  it('offers a changed graph in place of the old one, however proven that is', async () => {
    const desk = await open();
    const { reasonletId } = unwrap(await define(desk));
    for (let run = 0; run < 20; run++)
      unwrap(await desk.recordExecution({ reasonletId, question: QUESTION }));

    const changed = unwrap(await define(desk, { graph: graphOf('verify', 'refund') }));
    expect(changed).toMatchObject({ kind: 'new_version', version: '1.1' });
    expect(idsOf(await desk.recall())).toEqual([changed.reasonletId]);
  });

  it('needs a question', async () => {
    expect(await define(await open(), { questions: [] })).toEqual(
      failure('Validation', 'questions'),
    );
  });
});

describe('with requireReview', () => {
  it('a capture is offered only once it is approved', async () => {
    const desk = await open({ requireReview: true });
    const { reasonletId, status } = unwrap(await desk.remember());
    expect(status).toBe('pending_review');
    expect(idsOf(await desk.recall())).toEqual([]);

    unwrap(await desk.memory.approve({ scope: desk.scope, reasonletId }));
    expect(idsOf(await desk.recall())).toEqual([reasonletId]);
  });

  it('a waiting version neither replaces its parent nor lends it a phrasing', async () => {
    const desk = await open({ requireReview: true });
    const parentId = unwrap(await define(desk)).reasonletId;
    const question = 'close this account';
    unwrap(await desk.remember({ question, graph: graphOf('adapted'), parentId }));
    expect(idsOf(await desk.recall())).toEqual([parentId]);
    expect(idsOf(await desk.recall({ question }))).toEqual([]);
  });

  it('a rejected graph does not come back when it is captured again', async () => {
    const desk = await open({ requireReview: true });
    const { reasonletId } = unwrap(await desk.remember());
    unwrap(await desk.memory.reject({ scope: desk.scope, reasonletId }));
    expect(unwrap(await desk.remember())).toMatchObject({ reasonletId, status: 'retired' });
    expect(idsOf(await desk.recall())).toEqual([]);
  });
});

describe('availableTools', () => {
  it('leaves out a procedure that needs any other tool', async () => {
    const desk = await open();
    const { reasonletId } = unwrap(await desk.remember({ graph: graphOf('find', 'refund') }));
    const offeredWith = async (...availableTools) => idsOf(await desk.recall({ availableTools }));
    expect(await offeredWith('refund', 'find', 'more')).toEqual([reasonletId]);
    expect(await offeredWith('refund')).toEqual([]);
    expect(await offeredWith()).toEqual([]);
  });

  it('falls back on a version that can run', async () => {
    const desk = await open();
    const parentId = unwrap(await desk.remember()).reasonletId;
    unwrap(await desk.remember({ graph: graphOf('verify', 'refund'), parentId }));
    expect(idsOf(await desk.recall({ availableTools: ['refund'] }))).toEqual([parentId]);
  });

  it('looks past any number of nearer procedures that cannot run', async () => {
    const desk = await open();
    for (let n = 0; n < 45; n++) unwrap(await desk.remember({ graph: graphOf(`other ${n}`) }));
    const { reasonletId } = unwrap(await desk.remember({ question: `${QUESTION} now` }));
    expect(idsOf(await desk.recall({ availableTools: ['refund'] }))).toEqual([reasonletId]);
  });
});

describe('recall', () => {
  it('gives three matches unless `top` says otherwise, and nothing of cues or provenance', async () => {
    const desk = await open();
    const provenance = { source: 'hotline', subjectId: 'customer-7' };
    for (let n = 0; n < 5; n++)
      unwrap(await desk.remember({ graph: graphOf(`t${n}`), provenance }));
    expect(idsOf(await desk.recall())).toHaveLength(3);
    const all = unwrap(await desk.recall({ top: 50 }));
    expect(all).toHaveLength(5);
    expect(JSON.stringify(all)).not.toMatch(/my order|hotline|customer-7/);
  });

  it('finds the one that works among many that were captured for the same question', async () => {
    const desk = await open();
    for (let n = 0; n < 40; n++) unwrap(await desk.remember({ graph: graphOf(`t${n}`) }));
    const last = (await desk.stored())
      .map(({ reasonlet }) => reasonlet.id)
      .sort()
      .at(-1);
    for (let run = 0; run < 5; run++) unwrap(await desk.recordExecution({ reasonletId: last }));
    expect(idsOf(await desk.recall({ top: 1 }))).toEqual([last]);
  });

  it.each([
    { top: 0 },
    { top: 51 },
    { question: ' ' },
    { minSimilarity: 2 },
    { availableTools: 'refund' },
  ])('refuses %j', async (input) => {
    expect(await (await open()).recall(input)).toEqual(
      failure('Validation', Object.keys(input)[0]),
    );
  });
});
