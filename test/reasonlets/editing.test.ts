import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { payloadCodec } from '../support/codec.js';
import { capture, graphOf, newScope, wordEmbedder } from '../support/fixtures.js';

const app = useApp({ embedder: wordEmbedder(), payloadCodec });

const key = 'refund';
const CODE = { name: 'Refnud', graph: graphOf('refund'), questions: ['money back'] };
const EDIT = {
  name: 'Refund',
  graph: graphOf('check', 'refund'),
  questions: ['reimburse me'],
  instructions: 'Ask why.',
};
const STALE = { error: { detail: { stale: true } } };

const stored = async (scope) => unwrap(await app.store.getDefinition({ scope, key }));
const boot = async (scope, text = {}) =>
  unwrap(await app.memory.define({ scope, key, ...CODE, ...text })).kind;

async function edit(scope, text) {
  const { etag } = await stored(scope);
  return unwrap(await app.memory.define({ scope, key, ...text, edit: { replaces: etag } }));
}

async function editedScope() {
  const scope = newScope();
  await boot(scope);
  await edit(scope, EDIT);
  return scope;
}

describe('an edit of a definition', () => {
  it('outlasts the next boot, also in a copy of the scope', async () => {
    const [scope, copy] = [await editedScope(), newScope()];
    const source = unwrap(await app.store.exportScope({ scope }));
    unwrap(await app.store.importScope({ scope: copy, source }));

    for (const each of [scope, copy]) {
      expect(await boot(each)).toBe('edit_kept');
      const [match] = unwrap(await app.memory.recall({ scope: each, question: 'reimburse me' }));
      expect(match!.reasonlet).toMatchObject({ name: 'Refund', instructions: 'Ask why.' });
    }
    expect((await stored(scope)).revisions).toMatchObject([{ ...CODE, withheld: false }]);
  });

  it('has its earlier texts in a copy, which can go back to the app’s', async () => {
    const [scope, copy] = [await editedScope(), newScope()];
    for (const name of ['Second', 'Third']) {
      await edit(scope, { ...EDIT, name });
      const source = unwrap(await app.store.exportScope({ scope }));
      unwrap(await app.store.importScope({ scope: copy, source }));
      expect(await stored(copy)).toEqual(await stored(scope));
    }
    await edit(copy, CODE);
    expect(await boot(copy, { name: 'Next' })).toBe('updated');
  });

  it('holds back the app’s new text until a person takes it, and then follows the app', async () => {
    const scope = await editedScope();
    for (const _ of [1, 2]) expect(await boot(scope, { name: 'Second' })).toBe('edit_kept');
    expect(await stored(scope)).toMatchObject({
      current: { ...EDIT, edited: true },
      revisions: [{ ...CODE, name: 'Second', withheld: true }, CODE],
    });

    await edit(scope, CODE);
    expect(await boot(scope, { name: 'Second' })).toBe('edit_kept');
    await edit(scope, { ...CODE, name: 'Second' });
    expect(await boot(scope, { name: 'Third' })).toBe('updated');
    expect((await stored(scope)).revisions).toContainEqual(expect.objectContaining(EDIT));
  });

  it('ends once the app has the same text', async () => {
    const scope = await editedScope();
    expect([await boot(scope, EDIT), await boot(scope)]).toEqual(['unchanged', 'updated']);
  });

  it('can be repeated, but not made over another change or another’s key', async () => {
    const scope = newScope();
    await boot(scope);
    const input = { scope, key, ...EDIT, edit: { replaces: (await stored(scope)).etag } };
    const { reasonletId: parentId } = unwrap(await app.memory.define(input));
    expect(unwrap(await app.memory.define(input)).kind).toBe('unchanged');

    const { etag } = await stored(scope);
    const departure = unwrap(await app.store.remember(capture(scope, { parentId })));
    unwrap(await app.store.approve({ scope, ...departure }));
    for (const edit of [input.edit, { replaces: etag }, {}]) {
      expect(await app.memory.define({ ...input, name: 'Other', edit })).toMatchObject(STALE);
    }
    expect(await edit(scope, EDIT)).toMatchObject({ reasonletId: parentId, status: 'active' });
  });

  it('keeps the latest twenty texts', async () => {
    const scope = await editedScope();
    for (let index = 0; index < 22; index++) await edit(scope, { ...EDIT, name: `${index}` });
    const names = (await stored(scope)).revisions.map(({ name }) => Number(name));
    expect(names).toEqual(Array.from({ length: 20 }, (_, index) => 20 - index));
    expect(await boot(scope)).toBe('edit_kept');
  });
});

it('keeps an approved departure in force until the app changes the steps', async () => {
  const scope = newScope();
  const { reasonletId: parentId } = unwrap(await app.memory.define({ scope, key, ...CODE }));
  const { reasonletId } = unwrap(await app.store.remember(capture(scope, { parentId })));
  unwrap(await app.store.approve({ scope, reasonletId }));
  const recall = async () => unwrap(await app.memory.recall({ scope, question: 'reimburse me' }));

  const { graph, ...words } = EDIT;
  expect([await boot(scope, words), await boot(scope, words)]).toEqual(['updated', 'unchanged']);
  expect(await recall()).toMatchObject([
    { reasonlet: { id: reasonletId, name: 'Refund', instructions: 'Ask why.' } },
  ]);
  await boot(scope, EDIT);
  expect(await recall()).toMatchObject([{ reasonlet: { graph } }]);
});

it('replaces a lesson whole or not at all', async () => {
  const scope = newScope();
  const add = (lesson) => app.store.addLesson({ scope, ...lesson });
  const active = async () =>
    unwrap(await app.store.listLessons({ scope, tool: 'a', status: 'active' })).items;
  const replaces = { ...unwrap(await add({ text: 'Old.', tool: 'a' })), status: 'active' };
  let filled = 0;
  while ((await add({ text: `${filled}`, tool: 'full' })).ok) filled++;

  expect(await add({ text: 'New.', tool: 'full', replaces })).toMatchObject({
    error: { code: 'InvalidState' },
  });
  expect(await active()).toMatchObject([{ text: 'Old.' }]);
  for (const _ of [1, 2]) unwrap(await add({ text: 'New.', tool: 'a', replaces }));
  expect(await add({ text: 'Late.', tool: 'a', replaces })).toMatchObject(STALE);
  expect(await active()).toMatchObject([{ text: 'New.' }]);
});

it('lists the tools that runs called, and not those that only a definition names', async () => {
  const scope = newScope();
  const graph = graphOf('refund', 'find');
  graph.nodes[0].properties = { arguments: ['orderId'] };
  unwrap(await app.store.remember(capture(scope, { graph })));
  await boot(scope, { graph: graphOf('Refund') });
  expect(unwrap(await app.store.listTools({ scope }))).toEqual([
    { name: 'find', arguments: [] },
    { name: 'refund', arguments: ['orderId'] },
  ]);
});
