import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, afterEach, beforeAll, beforeEach, expect } from '@jest/globals';
import { build } from 'esbuild';
import { unwrap } from 'nestjs-mnemosyne';
import { boot } from '../support/app.js';
import { asAdministrator, createDatabase, onCitus } from '../support/database.js';
import { capture, graphOf, vectorOf } from '../support/fixtures.js';
import { ACTIVITY, holdOpen, until } from '../support/locks.js';

/** Every text gets a direction of its own, and another under each model. */
export function modelNamed(model, dimensions) {
  const vector = (question) => vectorOf(`${model} ${question}`, dimensions);
  const embed = async (texts, _options?) => texts.map(vector);
  return { vector, options: { dimensions, embedder: { model, embed } } };
}

export const OLD = modelNamed('old', 64);
export const NEW = modelNamed('new', 96);

/** Options for `reembed` that await `during` in each call of the model, but for the first probe. */
export function watched({ options: { dimensions, embedder } }, during) {
  let calls = 0;
  async function embed(texts) {
    if (calls++ > 0) await during(texts, calls - 1);
    return embedder.embed(texts);
  }
  return { dimensions, embedder: { model: embedder.model, embed } };
}

/** An app on the old model with a new schema, for each test of the enclosing block. */
export function useFreshApp(options = {}, { migrate = true } = {}) {
  const app = {} as Awaited<ReturnType<typeof boot>> & Awaited<ReturnType<typeof createDatabase>>;
  beforeAll(async () => void Object.assign(app, await createDatabase()));
  beforeEach(async () => {
    Object.assign(app, await boot(app.dataSource, { ...OLD.options, ...options }));
    if (migrate) unwrap(await app.migrator.migrate());
  });
  afterEach(() => app.dataSource.query('DROP SCHEMA IF EXISTS mnemosyne CASCADE'));
  afterAll(() => app.drop());
  return app;
}

/** A capture of the old model whose procedure is named after its question. */
export function lesson(question, overrides = {}) {
  const embedding = OLD.vector(question);
  return capture('acme', { question, embedding, graph: graphOf(question), ...overrides });
}

export async function teach({ store }, count) {
  const questions = Array.from({ length: count }, (_, index) => `question ${index}`);
  (await store.rememberMany(questions.map((question) => lesson(question)))).forEach(unwrap);
  return questions;
}

export async function nearest({ store }, model, question, scope = 'acme') {
  const hits = unwrap(await store.search({ scope, embedding: model.vector(question), limit: 1 }));
  return (hits as { reasonlet; similarity }[])[0];
}

/** Each question finds its own procedure, with the very vector that `model` gives it. */
export async function expectServed(instance, model, questions) {
  for (const question of questions) {
    const hit = await nearest(instance, model, question);
    expect(hit?.reasonlet.graph).toEqual(graphOf(question));
    expect(hit?.similarity).toBeCloseTo(1, 4);
  }
}

/** The database is on `model`, and holds one vector for each question and no other. */
export async function expectMovedTo({ dataSource }, model, questions, options = {}) {
  await expectServed(await boot(dataSource, { ...model.options, ...options }), model, questions);
  const stored = await dataSource.query('SELECT cue_id FROM mnemosyne.cue_vectors');
  expect(stored).toHaveLength(questions.length);
}

/** A transaction that has taken its snapshot, and stays open until the test ends it. */
export async function openTransaction({ dataSource }, isolation = 'READ COMMITTED') {
  const { value: manager, ...ends } = await holdOpen(dataSource, async (manager) => {
    await manager.query(`SET TRANSACTION ISOLATION LEVEL ${isolation}; SELECT 1`);
    return manager;
  });
  return { manager, ...ends };
}

/** Resolves with the backend of this database that waits for a lock in such a statement. */
export async function waitingBackend({ dataSource }, statement) {
  const waiting = `
    SELECT ${onCitus ? 'global_pid' : 'pid'} AS pid FROM ${ACTIVITY}
    WHERE datname = current_database() AND wait_event_type = 'Lock' AND strpos(query, $1) > 0`;
  let backend;
  await until(async () => ([backend] = await dataSource.query(waiting, [statement])).length > 0);
  return backend.pid;
}

/** The statement in which a switch of models waits. Citus rewords it for its workers. */
export const SWITCH_LOCK = onCitus ? 'LOCK mnemosyne.settings' : 'LOCK TABLE mnemosyne.settings';

export const terminate = (pid) => asAdministrator(`SELECT pg_terminate_backend(${pid}, 60000)`);

const REQUIRE_IN_ESM = `const require = process.getBuiltinModule('module').createRequire(import.meta.url);`;

/** Compiles a script once for the enclosing block. With its packages bundled, it starts sooner. */
export function useScript(entry, packages: 'bundle' | 'external' = 'external') {
  const script = {
    folder: '',
    get path() {
      return join(script.folder, 'script.mjs');
    },
    start(args, env = {}) {
      const options = { cwd: script.folder, env: { PATH: process.env.PATH, ...env } };
      const child = spawn(process.execPath, [script.path, ...args], options);
      const ended = Promise.all([
        once(child, 'close'),
        text(child.stdout),
        text(child.stderr),
      ]).then(([[code, signal], stdout, stderr]) => ({ code, signal, stdout, stderr }));
      return { child, ended };
    },
  };
  beforeAll(async () => {
    script.folder = await mkdtemp(join(tmpdir(), 'mnemosyne-script-'));
    await symlink(resolve('node_modules'), join(script.folder, 'node_modules'), 'junction');
    await build({
      entryPoints: [entry],
      outfile: script.path,
      alias: { 'nestjs-mnemosyne': './lib/index.ts' },
      ...{ bundle: true, packages, platform: 'node', format: 'esm' },
      banner: { js: REQUIRE_IN_ESM },
    });
  });
  afterAll(() => rm(script.folder, { recursive: true }));
  return script;
}
