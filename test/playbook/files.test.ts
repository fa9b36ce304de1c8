import { mkdir, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { capture, graphOf, newScope, vectorOf, wordEmbedder } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { block, edit, filesIn, put, REFUND, skill, useFolders } from './support.js';

const words = wordEmbedder();
const embed = (texts) => words.embed(texts).catch(() => texts.map((text) => vectorOf(text)));
const app = useApp({ embedder: { model: 'words', embed } });
const newFolder = useFolders();

const define = async (scope, changes = {}) =>
  unwrap(await app.memory.define({ scope, ...REFUND, ...changes }));
const pull = async (scope, folder, more = {}) =>
  unwrap(await app.memory.pull({ scope, folder, ...more }));

async function playbookOf(files) {
  const scope = newScope();
  unwrap(await app.memory.apply({ scope, folder: await newFolder(files) }));
  return unwrap(await app.store.readPlaybook({ scope }));
}

describe('pull', () => {
  it('writes what people own, and nothing of a run', async () => {
    const [scope, folder] = [newScope(), await newFolder()];
    const { reasonletId } = await define(scope);
    unwrap(await app.memory.addLesson({ scope, reasonletId, text: 'Be brief.' }));
    unwrap(await app.memory.addCheck({ scope, tool: 'refund', needs: 'check_policy' }));
    for (const subjectId of ['ada', 'bob', 'cy']) {
      const errors = [{ tool: 'refund', text: 'the order is closed' }];
      const provenance = { source: 'test', subjectId };
      const run = { question: `I am ${subjectId}`, graph: REFUND.graph, provenance, errors };
      unwrap(await app.store.remember(capture(scope, run)));
    }
    await pull(scope, folder);

    expect(await filesIn(folder)).toEqual({
      'refund/SKILL.md': expect.stringMatching(/^---\nname: refund\n/),
      'playbook.yaml': expect.any(String),
    });
    const text = Object.entries(await filesIn(folder))
      .sort()
      .flat()
      .join('\n');
    expect(text.replace(/(pulled:) \S+/g, '$1')).toBe(`playbook.yaml
pulled:
lessons:
  - procedure: refund
    text: Be brief.
checks:
  - tool: refund
    needs: check_policy
    status: approved
prefetch: []

refund/SKILL.md
---
name: refund
description: please refund my broken kettle
metadata:
  mnemosyne-pulled:
---

${block(`title: Refund an order
questions:
  - I want my money back
steps:
  - find_order
  - check_policy
  - refund`)}

Apologise once.

Never promise a date.
`);
    expect(await pull(scope, folder)).toEqual({ written: [], removed: [] });
  });

  it('loses nothing on the way to another scope', async () => {
    const awkward = [
      '---',
      '```',
      '\n',
      '\r',
      ': ',
      '#',
      '"',
      ' ',
      'null',
      '1',
      '\u2028',
      'é',
      '\uFFFD',
      'x',
    ];
    const text = fc
      .array(fc.constantFrom(...awkward, '```yaml procedure\n', 'y'.repeat(600)), { maxLength: 4 })
      .chain((parts) => fc.shuffledSubarray([...parts, 'a'], { minLength: parts.length + 1 }))
      .map((parts) => parts.join(''));
    const name = text.filter(({ length }) => length < 200);
    const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
    const properties = maybe(
      fc.dictionary(name, fc.oneof(text, fc.integer(), fc.constant([null]))),
    );
    const node = fc.record({
      id: name,
      type: name,
      name: maybe(text),
      tool: maybe(name),
      properties,
    });
    const graph = fc
      .uniqueArray(node, { minLength: 1, maxLength: 4, selector: ({ id }) => id })
      .chain((nodes) => {
        const end = fc.constantFrom(...nodes.map(({ id }) => id));
        const edges = fc.array(fc.record({ from: end, to: end, condition: maybe(text) }), {
          maxLength: 4,
        });
        return fc.record({ nodes: fc.constant(nodes), edges, properties });
      });
    const definition = fc.record({
      ...{ key: name, name, intent: maybe(name), graph, instructions: maybe(text) },
      questions: fc.array(text, { minLength: 1, maxLength: 3 }),
    });

    const [source, target, folder] = [newScope(), newScope(), await newFolder()];
    const sample = fc.sample(definition, { seed: 27, numRuns: 80 }).map((it) => JSON.stringify(it));
    const definitions = new Map(sample.map((json) => [JSON.parse(json).key, JSON.parse(json)]));
    for (const each of definitions.values()) {
      unwrap(await app.memory.define({ scope: source, ...each }));
      unwrap(await app.memory.addLesson({ scope: source, text: each.name, tool: each.key }));
    }
    await pull(source, folder);
    unwrap(await app.memory.apply({ scope: target, folder }));

    for (const each of definitions.values()) {
      expect(unwrap(await app.memory.define({ scope: target, ...each })).kind).toBe('unchanged');
    }
    const again = await newFolder();
    await pull(target, again);
    expect(await filesIn(again)).toEqual(await filesIn(folder));
    expect(unwrap(await app.memory.apply({ scope: source, folder })).changes).toEqual([]);
  });

  it('gives every key a valid name of its own inside the folder', async () => {
    const [scope, folder] = [newScope(), await newFolder()];
    const keys = ['../up', '/a', 'a', 'A', '..', 'con', '退款', 'x'.repeat(200), 'refund_order'];
    for (const key of keys) await define(scope, { key });
    await pull(scope, folder);

    const paths = Object.keys(await filesIn(dirname(folder))).filter((it) => it.endsWith('.md'));
    const valid = /^playbook\/(?!con\/)(?=.{1,64}\/)[a-z0-9]+(-[a-z0-9]+)*\/SKILL\.md$/;
    expect(paths).toEqual(keys.map(() => expect.stringMatching(valid)));
    expect(paths).toEqual(
      expect.arrayContaining(['playbook/a/SKILL.md', 'playbook/refund-order/SKILL.md']),
    );
    const { procedures } = await playbookOf(await filesIn(folder));
    expect(procedures.map(({ key }) => key).sort()).toEqual(keys.sort());
  });

  it('overwrites and removes only what it wrote', async () => {
    const own = { 'notes.md': 'mine', 'greet/SKILL.md': skill('greet', 'Say hello.') };
    const [scope, folder] = [newScope(), await newFolder(own)];
    await define(scope);
    const { reasonletId } = await define(scope, { key: 'track', graph: graphOf('track') });
    await pull(scope, folder);
    await define(scope, { name: 'Refund' });
    unwrap(await app.memory.retire({ scope, reasonletId }));
    expect(await pull(scope, folder)).toEqual({
      written: [join(folder, 'refund/SKILL.md')],
      removed: [join(folder, 'track/SKILL.md')],
    });

    await edit(folder, 'refund/SKILL.md', 'once', 'twice');
    unwrap(await app.memory.addLesson({ scope, text: 'Be brief.' }));
    const before = await filesIn(folder);
    expect(await app.memory.pull({ scope, folder })).toEqual(
      failure('InvalidState', 'refund/SKILL.md: written or edited by hand'),
    );
    expect(await filesIn(folder)).toEqual(before);

    await pull(scope, folder, { force: true });
    expect(await filesIn(folder)).toMatchObject({
      ...own,
      'refund/SKILL.md': expect.stringContaining('once'),
    });
  });

  it('writes through no link, and empties no folder for a misspelt scope', async () => {
    const [scope, folder, elsewhere] = [newScope(), await newFolder(), await newFolder()];
    await define(scope);
    await symlink(elsewhere, join(folder, 'refund'));

    expect(await app.memory.pull({ scope, folder, force: true })).toEqual(
      failure('Validation', 'link'),
    );
    expect(await filesIn(elsewhere)).toEqual({});
    expect(await app.memory.pull({ scope: 'misspelt', folder })).toEqual(failure('NotFound'));
  });
});

describe('reading a folder', () => {
  it("takes another tool's skill as it is", async () => {
    const body =
      '# PDFs\n\n````md\n```yaml procedure\nsteps: [x]\n```\n````\n\n---\n\nUse <b>care</b>.';
    const text = `---\nname: pdf\ndescription: >\n  Fill in\n  PDF forms\nlicense: MIT\nmodel: any\n---\n${body}\n`;
    const files = { 'pdf/SKILL.md': text, 'pdf/scripts/fill.py': '', 'README.md': '' };

    expect((await playbookOf(files)).procedures).toMatchObject([
      { key: 'pdf', name: 'pdf', questions: ['Fill in PDF forms'], instructions: body },
    ]);
  });

  it('reads branches, and a block among the prose', async () => {
    const steps = `steps:
  - tool: check_policy
    next:
      - { if: it allows, to: refund }
      - { if: it does not, to: Explain }
  - refund
  - name: Explain`;
    const body = `Before.\n\n${block(steps)}\n\nAfter.`;
    const [procedure] = (await playbookOf({ 'refund/SKILL.md': skill('refund', body) })).procedures;

    expect(procedure.instructions).toBe('Before.\n\nAfter.');
    expect(procedure.graph.edges).toEqual([
      { from: 'check_policy', to: 'refund', condition: 'it allows' },
      { from: 'check_policy', to: 'Explain', condition: 'it does not' },
    ]);
  });

  it('reads the same from files that Windows saved', async () => {
    const files = {
      'refund/SKILL.md': skill('refund', `${block('steps: [refund]')}\nOne.\nTwo é.`),
      'playbook.yaml': 'lessons:\n  - text: Be brief.\nchecks:\n',
    };
    const saved = Object.entries(files).map(([path, text]) => [
      path,
      `\uFEFF${text.replaceAll('\n', '\r\n')}`,
    ]);
    expect(await playbookOf(Object.fromEntries(saved))).toEqual(await playbookOf(files));
  });

  it.each([
    ['x/SKILL.md', 'Just prose.', ':1: must begin'],
    ['x/SKILL.md', skill('y', 'Go.'), ':2: name: must be the name of its folder'],
    ['x/SKILL.md', skill('x', 'Go.', 'use when: always'), ':3: '],
    ['x/SKILL.md', skill('x', ''), ':5: must have instructions or steps'],
    ['x/SKILL.md', skill('x', 'a'.repeat(20_001)), ':5: instructions: must be'],
    ['x/SKILL.md', Buffer.from(skill('x', 'Café'), 'latin1'), ':6: must be saved as UTF-8'],
    ['x/SKILL.md', skill('x', block('title: X\nstep: [a]')), ':8: Unrecognized key: "step"'],
    ['x/SKILL.md', skill('x', block('steps:\n- a\n- a')), ':9: steps[1]: needs an id'],
    ['x/SKILL.md', skill('x', block('steps:\n- a\n- { tool: b, next: c }')), ':9: steps[1].next'],
    ['playbook.yaml', 'lessons:\n- text: a\n- tool: b', ':3: lessons[1].text'],
    ['playbook.yaml', 'lessons:\n- text: a\n  procedure: b', ':3: lessons[0].procedure'],
    ['playbook.yaml', 'lessons:\n- text: a\n- text: a', ':3: lessons[1]: is listed twice'],
    ['playbook.yaml', 'checks:\n- { tool: a, needs: b }', ':2: checks[0].status'],
    ['playbook.yaml', 'checks:\n- { tool: a, status: approved }', ':2: checks[0].needs'],
    ['playbook.yaml', 'lessons: []\n<<<<<<< HEAD\nchecks: []', ':2: '],
  ])('names the line of a bad file, and changes nothing (%#)', async (path, content, message) => {
    const scope = newScope();
    const folder = await newFolder({ 'a/SKILL.md': skill('a', 'Fine.') });
    await put(folder, { [path]: content });

    expect(await app.memory.apply({ scope, folder })).toEqual(
      failure('Validation', join(folder, path) + message),
    );
    expect(unwrap(await app.store.list({ scope })).items).toEqual([]);
  });

  it('refuses a folder that is missing, or is no playbook', async () => {
    const [scope, folder] = [newScope(), await newFolder()];
    await mkdir(join(folder, 'src'));
    expect(await app.memory.apply({ scope, folder })).toEqual(failure('Validation', 'has no'));
    expect(await app.memory.apply({ scope, folder: join(folder, 'gone') })).toEqual(
      failure('Validation', 'ENOENT'),
    );
  });
});
