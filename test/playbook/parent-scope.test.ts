import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import {
  copyScope,
  play,
  proceduresIn,
  QUESTION,
  stepsOf,
  TOOLS,
  useReplicas,
} from '../agent/agent-app.js';
import { chat } from '../agent/chat-logs.js';
import { graphOf, newScope, wordEmbedder } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { block, REFUND, skill, useFolders } from './support.js';

const bootReplica = useReplicas();
const newFolder = useFolders();
const STEPS = ['find_order', 'check_policy', 'refund'];
const run = { outcome: { success: true }, provenance: { source: 'test' } };

/** A company with a refund procedure, and two tenants under it. */
async function setUp(agentOptions = {}, moduleOptions = {}) {
  const [company, scope, sibling] = [newScope(), newScope(), newScope()];
  const options = { parentScope: () => company, ...moduleOptions };
  const app = await bootReplica(agentOptions, options);
  // People change the parent on another replica.
  const { memory: admin } = await bootReplica();
  const define = async (changes = {}) =>
    unwrap(await admin.define({ scope: company, ...REFUND, ...changes }));
  const recall = async (more = {}) =>
    unwrap(await app.memory.recall({ scope, question: QUESTION, ...more }));
  const advise = async (more = {}) =>
    unwrap(await app.memory.advise({ scope, question: QUESTION, ...more }));
  const rowsOf = async (of) => text(unwrap(await app.store.exportScope({ scope: of })));
  const written = await define();
  return { app, admin, company, scope, sibling, define, recall, advise, rowsOf, written };
}

describe('a tenant with no runs', () => {
  it('reads an inherited procedure without storing anything, and later with its runs', async () => {
    const { app, scope, rowsOf } = await setUp();
    const { procedures } = unwrap(await app.store.readPlaybook({ scope, inherited: true }));
    const ref = { scope, reasonletId: procedures[0]!.reasonletId! };
    const procedure = unwrap(await app.store.get(ref));
    expect(procedure.reasonlet).toMatchObject({ id: ref.reasonletId, inherited: true });
    expect(unwrap(await app.store.lineage(ref)).items).toEqual([procedure]);
    for (const list of ['listQuestions', 'listExecutions', 'listLessons'] as const) {
      expect(await app.store[list](ref)).toEqual({ ok: true, value: { items: [] } });
    }
    expect(unwrap(await app.executions.countOn(ref))).toMatchObject({ active: 0, completed: 0 });
    expect(await rowsOf(scope)).not.toContain('"reasonlet"');

    unwrap(await app.store.recordExecution({ ...ref, ...run }));
    expect(unwrap(await app.store.get(ref)).metrics.runs).toBe(1);
  });

  it('keeps the procedures that it has read when only a lesson on one is added', async () => {
    const { admin, company, advise, recall, written } = await setUp();
    const before = await recall();
    const { reasonletId } = written;
    unwrap(await admin.addLesson({ scope: company, reasonletId, text: 'Name the amount.' }));
    expect((await advise()).lessons).toMatchObject([{ text: 'Name the amount.' }]);
    expect(await recall()).toMatchObject([{ reasonlet: before[0]!.reasonlet }]);
  });

  it("gets the company's procedures, lessons and checks on its first turn", async () => {
    const { app, admin, company, scope, written } = await setUp();
    unwrap(await admin.addLesson({ scope: company, ...{ text: 'Be brief.' } }));
    const { reasonletId } = written;
    unwrap(await admin.addLesson({ scope: company, reasonletId, text: 'Name the amount.' }));
    unwrap(await admin.addCheck({ scope: company, tool: 'refund', needs: 'check_policy' }));

    const turn = app.agent.run({ scope });
    const prompt = await turn.begin({ question: QUESTION, tools: TOOLS });
    for (const part of [
      REFUND.instructions,
      'Call check_policy',
      'Be brief.',
      'Name the amount.',
    ]) {
      expect(prompt).toContain(part);
    }
    expect(await turn.check(stepsOf('refund')[0][0], [])).toContain('check_policy');
    turn.end({ status: 'aborted' });
    expect(unwrap(await app.memory.advise({ scope, question: 'a joke' })).lessons).toMatchObject([
      { text: 'Be brief.' },
    ]);
  });

  it('is scored as the parent is, with one embedding, and stores nothing', async () => {
    const embedder = { model: 'words', embed: jest.fn(wordEmbedder().embed) };
    const { company, scope, define, recall, rowsOf } = await setUp({}, { embedder });
    await define({ key: 'fix', graph: graphOf('fix'), questions: ['please fix my broken kettle'] });
    const [before, question] = [await rowsOf(scope), 'refund my broken kettle'];
    const own = await recall({ scope: company, question });
    embedder.embed.mockClear();
    const inherited = await recall({ question });

    expect(embedder.embed).toHaveBeenCalledTimes(1);
    expect(own).toHaveLength(2);
    expect(inherited).toMatchObject(
      own.map(({ reasonlet: { graph }, score }) => ({
        reasonlet: { graph, inherited: true },
        score: { total: expect.closeTo(score.total, 4) },
      })),
    );
    expect(await recall({ question, availableTools: ['fix'] })).toHaveLength(1);
    expect(await recall({ intent: 'other' })).toEqual([]);
    expect(await rowsOf(scope)).toBe(before);
  });

  it("gets nothing that the parent learned, and nothing of a sibling's or a grandparent's", async () => {
    const [top, company, scope, sibling] = [newScope(), newScope(), newScope(), newScope()];
    const app = await bootReplica({}, { parentScope: (of) => (of === company ? top : company) });
    unwrap(await app.memory.define({ scope: top, ...REFUND }));
    unwrap(await app.memory.define({ scope: sibling, ...REFUND }));
    for (const subjectId of ['ada', 'bob', 'cy']) {
      const errors = [{ tool: 'refund', text: 'the order is closed' }];
      const provenance = { source: 'test', subjectId };
      const learned = { ...run, provenance, errors, question: QUESTION, graph: graphOf('refund') };
      unwrap(await app.memory.remember({ scope: company, ...learned }));
      await play(app, { scope: company, subjectId }, STEPS);
    }
    const steps = [{ tool: 'refund', failed: true }];
    const advise = async (of) =>
      unwrap(await app.memory.advise({ scope: of, question: QUESTION, steps }));

    expect((await advise(company)).lessons).toHaveLength(1);
    expect(await advise(scope)).toMatchObject({ procedures: [], next: [], lessons: [] });
  });
});

describe("a tenant's runs", () => {
  it('count on its own copy, and touch no other scope', async () => {
    const { app, company, scope, sibling, recall, rowsOf } = await setUp();
    const [before, [{ reasonlet }]] = [await rowsOf(company), await recall()];
    const reports = await Promise.all([1, 2, 3].map(() => play(app, { scope }, STEPS)));

    expect(reports).toMatchObject(Array(3).fill({ status: 'stored', reasonletId: reasonlet.id }));
    expect(await recall()).toMatchObject([
      { reasonlet: { id: reasonlet.id }, evidence: { runs: 3 } },
    ]);
    expect(await recall({ scope: sibling })).toMatchObject([{ evidence: { runs: 0 } }]);

    await play(app, { scope: sibling }, STEPS);
    unwrap(await app.store.eraseScope({ scope }));
    expect(await recall()).toMatchObject([{ evidence: { runs: 0 } }]);
    expect(await recall({ scope: sibling })).toMatchObject([{ evidence: { runs: 1 } }]);
    expect(await rowsOf(company)).toBe(before);
  });

  it('can name the procedure by the id that recall gave, and teach it their own words', async () => {
    const { app, scope, sibling, recall } = await setUp();
    const reasonletId = (await recall())[0].reasonlet.id;
    const question = 'reimburse this toaster';
    unwrap(await app.memory.recordExecution({ scope, reasonletId, question, ...run }));
    const started = { scope: sibling, reasonletId, provenance: run.provenance, position: 0 };
    unwrap(await app.executions.start(started));

    expect(await recall({ question })).toMatchObject([
      { reasonlet: { id: reasonletId, instructions: REFUND.instructions } },
    ]);
    expect(await recall({ scope: sibling, question })).toEqual([]);
    const copy = newScope();
    await copyScope(app, scope, copy);
    expect(await recall({ scope: copy, question })).toMatchObject([{ evidence: { runs: 1 } }]);
  });

  it('wait for review where they depart from it, and an approval holds in that tenant alone', async () => {
    const { app, scope, sibling, define, recall } = await setUp();
    const { reasonletId } = await play(app, { scope }, ['find_order', 'refund']);
    const [{ reasonlet }] = await recall();
    expect(reasonlet.graph).toEqual(REFUND.graph);

    unwrap(await app.memory.approve({ scope, reasonletId }));
    await define({ graph: graphOf('refund'), instructions: 'New words.' });
    expect(await recall()).toMatchObject([
      { reasonlet: { id: reasonletId, instructions: 'New words.' } },
    ]);
    expect(await recall({ scope: sibling })).toMatchObject([
      { reasonlet: { graph: graphOf('refund') } },
    ]);

    unwrap(await app.memory.retire({ scope, reasonletId }));
    expect(await recall()).toMatchObject([{ reasonlet: { graph: graphOf('refund') } }]);
  });

  it('keep one version in force in a scope that imports them again', async () => {
    const { app, scope, define } = await setUp();
    const copy = newScope();
    const inForceAfterImport = async () => {
      await copyScope(app, scope, copy);
      const { items } = unwrap(await app.store.list({ scope: copy, status: 'active' }));
      return items.map(({ reasonlet: { version, inherited } }) => [version, inherited]);
    };
    await play(app, { scope }, STEPS);
    expect(await inForceAfterImport()).toEqual([['1.0', true]]);

    await define({ graph: graphOf('find_order', 'refund') });
    await play(app, { scope }, ['find_order', 'refund']);
    expect(await inForceAfterImport()).toEqual([['1.0', true]]);

    await define({ scope, graph: graphOf('refund') });
    expect(await inForceAfterImport()).toEqual([['1.2', undefined]]);
  });

  it.each(['knows', 'has not seen'])(
    'bring an approval to a copy that %s the departure, and undo no later one there',
    async (when) => {
      const { app, scope, recall } = await setUp();
      const copy = newScope();
      await play(app, { scope }, STEPS);
      await copyScope(app, scope, copy);
      const { reasonletId } = await play(app, { scope }, ['find_order', 'refund']);
      if (when === 'knows') await copyScope(app, scope, copy);
      unwrap(await app.memory.approve({ scope, reasonletId }));
      await copyScope(app, scope, copy);
      expect(await recall({ scope: copy })).toMatchObject([{ reasonlet: { id: reasonletId } }]);

      const { reasonletId: id } = await play(app, { scope: copy }, ['check_policy', 'refund']);
      unwrap(await app.memory.approve({ scope: copy, reasonletId: id }));
      await copyScope(app, scope, copy);
      expect(await recall({ scope: copy })).toMatchObject([{ reasonlet: { id } }]);
    },
  );

  it('are told from logs too', async () => {
    const { app, scope } = await setUp();
    const messages = chat(QUESTION, ...STEPS);
    await app.agent.learn({ scope, messages, tools: TOOLS, success: true });
    const { items } = unwrap(await app.store.list({ scope }));
    expect(items).toMatchObject([{ reasonlet: { inherited: true }, metrics: { runs: 1 } }]);
  });
});

describe('a change in the parent', () => {
  it('reaches the next turn, and writes to no tenant', async () => {
    const { app, admin, company, scope, define, recall, advise, rowsOf } = await setUp();
    const question = 'reimburse this toaster';
    const first = (await recall())[0].reasonlet.id;
    unwrap(await app.memory.recordExecution({ scope, reasonletId: first, question, ...run }));
    const before = await rowsOf(scope);

    await define({ instructions: 'Smile.' });
    expect(await recall()).toMatchObject([
      { reasonlet: { instructions: 'Smile.' }, evidence: { runs: 1 } },
    ]);
    const graph = graphOf('find_order', 'refund');
    await define({ graph });
    expect(await recall({ question })).toMatchObject([
      { reasonlet: { graph }, evidence: { runs: 0 } },
    ]);
    const { lessonId } = unwrap(await admin.addLesson({ scope: company, text: 'Be brief.' }));
    expect((await advise()).lessons).toHaveLength(1);
    unwrap(await app.store.retireLesson({ scope: company, lessonId }));
    expect((await advise()).lessons).toEqual([]);
    expect(await rowsOf(scope)).toBe(before);

    await play(app, { scope }, ['find_order', 'refund']);
    const { reasonletId } = await define();
    expect(await recall()).toMatchObject([{ reasonlet: { id: first }, evidence: { runs: 1 } }]);
    await play(app, { scope }, STEPS);
    expect(await proceduresIn(app, scope)).toMatchObject([{ runs: 2 }, { runs: 1 }]);

    unwrap(await admin.retire({ scope: company, reasonletId }));
    expect([await recall(), await recall({ question })]).toEqual([[], []]);
  });
});

describe("a tenant's own word", () => {
  it('wins for a key that it defines, until its playbook gives the key up', async () => {
    const { app, scope, recall } = await setUp();
    await play(app, { scope }, STEPS);
    const own = skill('refund', block('steps: [refund]'), 'cash back now');
    const folder = await newFolder({ 'refund/SKILL.md': own, 'playbook.yaml': '' });
    unwrap(await app.memory.apply({ scope, folder }));

    expect(await recall({ question: REFUND.questions[1] })).toEqual([]);
    const [{ reasonlet }] = await recall();
    expect(reasonlet).toMatchObject({ name: 'refund', version: '1.1' });
    expect([reasonlet.instructions, reasonlet.inherited]).toEqual([undefined, undefined]);

    await rm(join(folder, 'refund'), { recursive: true });
    unwrap(await app.memory.apply({ scope, folder }));
    await play(app, { scope }, STEPS);
    expect(await recall()).toMatchObject([
      { reasonlet: { name: REFUND.name, inherited: true }, evidence: { runs: 2 } },
    ]);
  });

  it('wins for a procedure or a rule that it retires', async () => {
    const { app, admin, company, scope, sibling, recall } = await setUp();
    const check = { scope: company, tool: 'refund', needs: 'check_policy' };
    const { ruleId } = unwrap(await admin.addCheck(check));
    const inherited = async (of) =>
      unwrap(await app.store.readPlaybook({ scope: of, inherited: true }));
    const { procedures } = await inherited(scope);
    unwrap(await app.memory.retire({ scope, reasonletId: procedures[0].reasonletId }));
    unwrap(await app.store.retireRule({ scope, ruleId }));

    expect(await recall()).toEqual([]);
    expect(await inherited(scope)).toEqual({ procedures: [], lessons: [], rules: [] });
    expect(await inherited(sibling)).toMatchObject({
      procedures: [{ key: 'refund' }],
      rules: [{ ruleId, status: 'approved' }],
    });
  });

  it('is not said twice where the parent has the same lesson', async () => {
    const { admin, company, scope, advise } = await setUp();
    for (const of of [company, scope])
      unwrap(await admin.addLesson({ scope: of, text: 'Be brief.' }));
    expect((await advise()).lessons).toHaveLength(1);
  });
});

it("reads the parent in the caller's transaction", async () => {
  const { app, scope, recall } = await setUp();
  const undone = app.dataSource.transaction(async (manager) => {
    const query = { scope, question: QUESTION };
    const [{ reasonlet }] = unwrap(await app.memory.recall(query, { manager }));
    unwrap(
      await app.memory.recordExecution({ scope, reasonletId: reasonlet.id, ...run }, { manager }),
    );
    throw new Error('undone');
  });
  await expect(undone).rejects.toThrow('undone');
  expect(await recall()).toMatchObject([{ evidence: { runs: 0 } }]);
});

it("knows no procedure of the parent's by the parent's own id", async () => {
  const { app, scope, written } = await setUp();
  expect(await app.store.get({ scope, ...written })).toEqual(failure('NotFound'));
});
