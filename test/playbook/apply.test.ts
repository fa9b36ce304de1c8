import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { copyScope } from '../agent/agent-app.js';
import { boot, useApp } from '../support/app.js';
import { capture, graphOf, newScope, wordEmbedder } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { block, edit, filesIn, put, REFUND, skill, useFolders } from './support.js';

const embedder = { model: 'words', embed: jest.fn(wordEmbedder().embed) };
const app = useApp({ embedder });
const newFolder = useFolders();

const QUESTION = 'refund my kettle';
const FILES = {
  'refund/SKILL.md': skill('refund', `${block('steps: [find_order, refund]')}\nBe kind.`, QUESTION),
  'greet/SKILL.md': skill('greet', 'Say hello.'),
  'playbook.yaml': `lessons:
  - { text: Be brief., procedure: refund }
checks:
  - { tool: refund, needs: find_order, status: approved }
  - { tool: refund, needs: sign_in, status: learned }
`,
};

async function applied(on = app) {
  const [scope, folder] = [newScope(), await newFolder(FILES)];
  const apply = async (more = {}) =>
    unwrap(await on.memory.apply({ scope, folder, ...more })).changes;
  const advise = async () => unwrap(await on.memory.advise({ scope, question: QUESTION }));
  const changes = await apply();
  const reasonletId = (await advise()).procedures[0].reasonlet.id;
  return { scope, folder, apply, advise, changes, reasonletId };
}

const rulesIn = async (scope) => unwrap(await app.store.listRules({ scope })).items;

it('installs the folder, and the second time changes and embeds nothing', async () => {
  const { scope, apply, advise, changes } = await applied();

  expect(changes.map(({ action, kind }) => `${action} ${kind}`).join()).toBe(
    'add procedure,add procedure,add lesson,add rule,add rule',
  );
  expect(await advise()).toMatchObject({
    procedures: [{ reasonlet: { definitionKey: 'refund', instructions: 'Be kind.' } }],
    lessons: [{ text: 'Be brief.' }],
  });
  expect(Object.fromEntries((await rulesIn(scope)).map((it) => [it.needs, it.approved]))).toEqual({
    find_order: true,
    sign_in: false,
  });
  embedder.embed.mockClear();
  expect(await apply()).toEqual([]);
  expect(embedder.embed).not.toHaveBeenCalled();
});

it('lets every replica apply the folder at once', async () => {
  const [scope, folder] = [newScope(), await newFolder(FILES)];
  const reports = await Promise.all([1, 2, 3, 4].map(() => app.memory.apply({ scope, folder })));
  expect(reports.map((report) => unwrap(report).changes.length).sort()).toEqual([0, 0, 0, 5]);
});

it('shows a change in a dry run, and refuses others than were shown', async () => {
  const { scope, folder, apply, advise } = await applied();
  await edit(folder, 'refund/SKILL.md', 'kind', 'firm');
  const expected = await apply({ dryRun: true });

  expect(expected).toEqual([
    {
      action: 'change',
      kind: 'procedure',
      name: 'refund',
      detail: 'instructions',
      conflict: false,
    },
  ]);
  await rm(join(folder, 'greet'), { recursive: true });
  expect(await app.memory.apply({ scope, folder, expected })).toMatchObject({
    error: { detail: { stale: true } },
  });
  expect((await advise()).procedures[0].reasonlet.instructions).toBe('Be kind.');
});

it('takes out of force what the folder has lost, and brings it back with its runs', async () => {
  const { scope, folder, apply, advise, reasonletId } = await applied();
  unwrap(await app.store.remember(capture(scope, { graph: graphOf('own') })));
  unwrap(await app.memory.define({ scope, ...REFUND, key: 'own', questions: ['other words'] }));
  const run = { outcome: { success: true }, provenance: { source: 'test' }, question: QUESTION };
  unwrap(await app.memory.recordExecution({ scope, reasonletId, ...run }));
  await rm(join(folder, 'refund'), { recursive: true });
  await rm(join(folder, 'playbook.yaml'));

  expect((await apply()).map(({ action }) => action)).toEqual(Array(4).fill('remove'));
  expect(await advise()).toEqual(expect.objectContaining({ procedures: [], lessons: [] }));
  expect(unwrap(await app.store.readPlaybook({ scope }))).toMatchObject({
    procedures: [{ key: 'greet' }, { key: 'own' }],
    rules: [],
  });
  expect(await apply()).toEqual([]);

  await put(folder, FILES);
  expect(await apply()).toMatchObject(Array(4).fill({ action: 'add', conflict: false }));
  expect(await advise()).toMatchObject({
    procedures: [{ reasonlet: { id: reasonletId }, evidence: { runs: 1 } }],
    lessons: [{ text: 'Be brief.' }],
  });
});

it.each(
  Object.entries({
    'defined it anew': ({ scope }) => app.memory.define({ scope, ...REFUND }),
    'retired it': ({ scope, reasonletId }) => app.memory.retire({ scope, reasonletId }),
    'approved a departure': async ({ scope, reasonletId: parentId }) => {
      const departure = capture(scope, { graph: graphOf('refund'), parentId, impersonal: true });
      return app.memory.approve({ scope, ...unwrap(await app.store.remember(departure)) });
    },
    'retired its lesson': async ({ scope }) => {
      const [{ id }] = unwrap(await app.store.listLessons({ scope })).items;
      return app.store.retireLesson({ scope, lessonId: id });
    },
    'retired a rule': async ({ scope }) =>
      app.store.retireRule({ scope, ruleId: (await rulesIn(scope))[0].id }),
  }),
)('needs force where a person has since %s', async (_, change) => {
  const setting = await applied();
  const { scope, folder, apply } = setting;
  const read = async () => unwrap(await app.store.readPlaybook({ scope }));
  const sorted = ({ rules, ...rest }) => ({ ...rest, rules: new Set(rules) });
  const before = await read();
  unwrap(await change(setting));
  const edited = await read();

  expect(await app.memory.apply({ scope, folder })).toEqual(failure('InvalidState', 'force'));
  expect(await read()).toEqual(edited);
  expect(await apply({ force: true })).toMatchObject([{ conflict: true }]);
  expect(sorted(await read())).toEqual(sorted(before));
  expect(await apply()).toEqual([]);
});

it('takes an edit of a pulled file without force, but not over a later rollback', async () => {
  const [scope, folder] = [newScope(), await newFolder()];
  const { reasonletId } = unwrap(await app.memory.define({ scope, ...REFUND }));
  unwrap(await app.memory.pull({ scope, folder }));
  await edit(folder, 'refund/SKILL.md', '  - check_policy\n', '');

  expect(unwrap(await app.memory.apply({ scope, folder })).changes).toMatchObject([
    { detail: 'steps' },
  ]);
  unwrap(await app.memory.approve({ scope, reasonletId }));
  expect(await app.memory.apply({ scope, folder })).toEqual(failure('InvalidState', 'force'));
});

it('is one transaction', async () => {
  const { scope, folder } = await applied();
  const before = await app.store.readPlaybook({ scope });
  await edit(folder, 'refund/SKILL.md', 'kind', 'firm');
  const circular = '  - { tool: find_order, needs: refund, status: approved }\n';
  await put(folder, { 'playbook.yaml': FILES['playbook.yaml'] + circular });

  expect(await app.memory.apply({ scope, folder })).toEqual(failure('InvalidState', 'needs'));
  expect(await app.store.readPlaybook({ scope })).toEqual(before);
});

it('carries on in a scope that was restored from an export', async () => {
  const { scope, folder, apply } = await applied();
  const copy = newScope();
  await copyScope(app, scope, copy);
  await rm(join(folder, 'greet'), { recursive: true });
  await edit(folder, 'refund/SKILL.md', 'kind', 'firm');

  expect(await apply({ scope: copy, dryRun: true })).toEqual(await apply());
  await copyScope(app, scope, copy);
  expect(await apply({ scope: copy })).toEqual([]);
  expect(unwrap(await app.store.readPlaybook({ scope: copy })).procedures).toMatchObject([
    { key: 'refund', instructions: 'Be firm.' },
  ]);
});

it('works through a payload codec', async () => {
  const reverse = (text) => [...text].reverse().join('');
  const payloadCodec = { encode: reverse, decode: reverse };
  const encoding = { ...app, ...(await boot(app.dataSource, { embedder, payloadCodec })) };
  const { scope, folder, apply } = await applied(encoding);

  expect(await apply()).toEqual([]);
  expect(unwrap(await encoding.memory.pull({ scope, folder })).written).toEqual([]);
  expect(await filesIn(folder)).toEqual(FILES);
});
