import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot } from '../support/app.js';
import { describeOnServer } from '../support/database.js';
import { by, tenant } from '../support/lifecycle.js';
import { freePort } from '../support/processes.js';
import {
  expectServed,
  lesson,
  nearest,
  OLD,
  openTransaction,
  teach,
  useFreshApp,
  useScript,
  waitingBackend,
} from './support.js';

const cli = useScript('lib/cli/main.ts', 'bundle');

/** Runs the CLI with a pipe for standard input. A string is split into its words. */
function run(url, command, input = '') {
  const words = Array.isArray(command) ? command : command.split(' ');
  const { child, ended } = cli.start(words, { DATABASE_URL: url });
  child.stdin.end(input);
  return ended;
}

async function valueOf(url, command) {
  const { code, stdout } = await run(url, `${command} --json`);
  const result = JSON.parse(stdout);
  expect({ code, ...result }).toMatchObject({ code: 0, ok: true });
  return result.value;
}

const failure = (code, message) => ({ code, stdout: '', stderr: expect.stringContaining(message) });
const inFolder = (name) => join(cli.folder, name);
const filesNamed = async (name) =>
  (await readdir(cli.folder)).filter((file) => file.startsWith(name));

describe('the command line', () => {
  it('has help that needs no database', async () => {
    const { code, stdout } = await run(undefined, '--help');
    expect(code).toBe(0);
    expect(stdout).toMatch(/migrate[^]*status[^]*doctor[^]*reembed[^]*DATABASE_URL[^]*Exit codes/);
  });

  it("prints the package's version", async () => {
    const { version } = JSON.parse(await readFile('package.json', 'utf8'));
    expect(await run(undefined, '--version')).toMatchObject({ code: 0, stdout: `${version}\n` });
  });

  it.each([
    ['status', 'set DATABASE_URL'],
    ['prune --yes', 'give at least one cutoff'],
    ['prune --cues-created-before 6m', 'It must be an age such as'],
    ['prune --cues-created-before 2999-01-01', 'lies in the future'],
    ['erase subject acme --yes', "missing required argument 'subject-id'"],
    ['reembed --module absent.js', '--module: Cannot find module'],
    ['postgres://app:hunter2@db/app', "unknown command 'postgres://app:***@db/app'"],
  ])('refuses "%s"', async (command, message) => {
    expect(await run(undefined, command)).toMatchObject(failure(2, message));
  });

  it.each([
    ['hunter2', 3, 'Unavailable'],
    ['hunter2@127.0.0.1/hunter2', 2, 'Validation'],
  ])('does not print the password %s', async (password, exitCode, code) => {
    const url = `postgres://app:${password}@127.0.0.1:${await freePort()}/app`;
    const ended = await run(url, 'status --json');
    expect(ended.code).toBe(exitCode);
    expect(JSON.parse(ended.stdout)).toMatchObject({ ok: false, error: { code } });
    expect(ended.stdout + ended.stderr).not.toContain('hunter2');
  });
});

describeOnServer('the CLI on an empty database', () => {
  const app = useFreshApp({}, { migrate: false });

  it('migrates, and from then on takes the options from the database', async () => {
    expect(await run(app.url, 'status')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('not migrated'),
    });
    expect(await run(app.url, 'migrate')).toMatchObject(failure(2, 'needs --dimensions'));

    expect(await valueOf(app.url, 'migrate --dimensions 64 --hnsw-m 8 --to 1')).toMatchObject({
      schemaVersion: 1,
    });
    expect((await run(app.url, 'migrate')).stdout).toContain('Applied 0002-evaluation');

    expect(await valueOf(app.url, 'status')).toMatchObject({
      ready: true,
      dimensions: 64,
      hnswM: 8,
    });
    expect(await valueOf(app.url, 'reindex --hnsw-ef-construction 40')).toEqual({
      hnswM: 8,
      hnswEfConstruction: 40,
    });
    expect(await run(app.url, 'migrate --dimensions 65')).toMatchObject(
      failure(2, 'the database has 64'),
    );
  });

  it('lists and recounts the rows that stop migration 0003', async () => {
    unwrap(await app.migrator.migrate({ to: 2 }));
    const id = randomUUID();
    const key = `E'acme\\x1b[2J', '${id}'`;
    await app.dataSource.query(`
      INSERT INTO mnemosyne.reasonlets (scope, id, lineage_id, version, status, created_at, authored,
                                        impersonal, name, graph, graph_digest, tools)
      VALUES (${key}, '${id}', 0, 'active', now(), false, false, 'refund', '{}', '', '{}');
      INSERT INTO mnemosyne.metrics (scope, reasonlet_id) VALUES (${key});
      INSERT INTO mnemosyne.executions (scope, reasonlet_id, id, ended_at, agent_success, source)
      VALUES (${key}, '${id}', now(), true, 'test')`);

    expect(await run(app.url, 'migrate')).toMatchObject(failure(1, 'mnemosyne doctor --recount'));
    expect(await run(app.url, 'doctor')).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`${id} in 'acme\\x1B[2J': successes 0 counted, 1 stored`),
    });
    expect((await run(app.url, 'doctor --recount')).stdout).toContain('Recounted 1 row.');
    await valueOf(app.url, 'migrate');
    expect(await valueOf(app.url, 'doctor')).toMatchObject({ drifted: [] });
  });
});

describeOnServer('the CLI on a database in use', () => {
  const app = useFreshApp();

  const EMBEDDER = `{ model: 'lengths', embed: async (texts) => texts.map((text) => [1, text.length]) }`;
  const payloadCodec = { encode: (text) => btoa(text), decode: (text) => atob(text) };
  const CODEC = `exports.payloadCodec = { encode: btoa, decode: atob };`;

  it.each([
    'erase scope acme',
    'prune --cues-created-before 0h',
    'reembed --module asked.mjs --dimensions 2',
  ])('refuses "%s" on a pipe, even one that says yes', async (command) => {
    const questions = await teach(app, 1);
    await writeFile(inFolder('asked.mjs'), `export const embedder = ${EMBEDDER};`);

    expect(await run(app.url, command, 'yes\n')).toMatchObject(failure(2, 'add --yes'));

    await expectServed(app, OLD, questions);
  });

  // util-linux's script(1) gives a command a terminal.
  const hasScript = spawnSync('script', ['--version']).status === 0;
  (hasScript ? it : it.skip).each([
    ['y', 0, false],
    ['', 1, true],
  ])('asks on a terminal, where "%s" exits with %i', async (answer, code, kept) => {
    await teach(app, 1);
    const command = `'${process.execPath}' '${cli.path}' erase scope acme`;
    const env = { PATH: process.env.PATH, DATABASE_URL: app.url };

    const { status, stdout } = spawnSync('script', ['-qec', command, '/dev/null'], {
      env,
      input: `${answer}\n`,
    });

    expect(String(stdout)).toContain("Erase all data of scope 'acme'?");
    expect(status).toBe(code);
    expect((await nearest(app, OLD, 'question 0')) !== undefined).toBe(kept);
  });

  it('erases one subject, and never takes an empty one for the scope', async () => {
    const questions = await teach(app, 1);
    unwrap(
      await app.store.remember(
        lesson('mine', { provenance: { source: 'test', subjectId: 'ada' } }),
      ),
    );

    expect(await run(app.url, ['erase', 'subject', 'acme', '', '-y'])).toMatchObject(
      failure(2, 'subjectId'),
    );
    expect(await valueOf(app.url, 'erase subject acme ada --yes')).toEqual({
      reasonlets: 1,
      executions: 1,
    });

    await expectServed(app, OLD, questions);
  });

  it('prunes what a dry run counted, by age and in one scope', async () => {
    await teach(app, 3);
    unwrap(await app.store.remember(lesson('kept', { scope: 'other' })));
    await app.dataSource.query(`UPDATE mnemosyne.cues SET created_at = now() - interval '10 days'`);
    unwrap(await app.store.remember(lesson('recent')));
    const prune = 'prune --scope acme --cues-created-before';

    expect(await valueOf(app.url, `${prune} 2w --dry-run`)).toMatchObject({ cues: 0 });
    expect(await valueOf(app.url, `${prune} 9d --dry-run`)).toMatchObject({ cues: 3 });
    expect(await run(app.url, `${prune} 9d --yes`)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Deleted 0 runs, 3 cues/),
      stderr: expect.stringContaining('pruning'),
    });

    expect(await nearest(app, OLD, 'kept', 'other')).toBeDefined();
    await expectServed(app, OLD, ['recent']);
  });

  it('exports and imports, through a file and through a pipe', async () => {
    await teach(app, 2);
    const counts = { reasonlets: 2, cues: 2, executions: 2, skipped: 0 };

    expect(await valueOf(app.url, 'export acme -o acme.jsonl')).toEqual({
      file: 'acme.jsonl',
      lines: 8,
    });
    expect(await valueOf(app.url, 'import copy acme.jsonl')).toEqual(counts);
    const { stdout } = await run(app.url, 'export acme');
    expect(JSON.parse((await run(app.url, 'import piped - --json', stdout)).stdout).value).toEqual(
      counts,
    );

    expect(await readFile(inFolder('acme.jsonl'), 'utf8')).toBe(stdout);
    expect((await stat(inFolder('acme.jsonl'))).mode & 0o077).toBe(0);
    expect((await nearest(app, OLD, 'question 1', 'piped'))?.similarity).toBeCloseTo(1, 4);
  });

  it('says what an import left out or erased', async () => {
    await tenant(app, 'acme').remember('refund', by('ada'));
    const exported = async () => (await run(app.url, 'export acme')).stdout;
    const old = await exported();
    await run(app.url, 'import copy -', old);
    await tenant(app, 'acme').erase('ada');

    expect((await run(app.url, 'import copy -', await exported())).stdout).toContain(
      'Erased 1 procedure and 1 run',
    );
    expect((await run(app.url, 'import copy -', old)).stdout).toContain('Left out 3 records');
  });

  it('replaces a file only with --force, and only with a whole export', async () => {
    const sealing = await boot(app.dataSource, { ...OLD.options, payloadCodec });
    await teach(sealing, 1);
    await writeFile(inFolder('kept.jsonl'), 'precious');
    await writeFile(inFolder('codec.cjs'), CODEC);
    const toFile = 'export acme -o kept.jsonl';

    expect(await run(app.url, toFile)).toMatchObject(failure(2, 'add --force'));
    expect(await run(app.url, `${toFile} --force`)).toMatchObject(failure(1, 'set payloadCodec'));
    expect(await readFile(inFolder('kept.jsonl'), 'utf8')).toBe('precious');
    expect(await filesNamed('kept')).toEqual(['kept.jsonl']);

    await valueOf(app.url, `${toFile} --force --module codec.cjs`);
    expect(await readFile(inFolder('kept.jsonl'), 'utf8')).toContain('"question":"question 0"');
  });

  it.each([
    ['SIGINT', 130, []],
    ['SIGKILL', null, [expect.stringMatching(/\.partial$/)]],
  ] as const)('leaves no export under its name after %s', async (signal, code, left) => {
    await teach(app, 1);
    const blocker = await openTransaction(app);
    await blocker.manager.query('LOCK TABLE mnemosyne.cues');
    const { child, ended } = cli.start(['export', 'acme', '-o', signal], { DATABASE_URL: app.url });
    await waitingBackend(app, '_export');

    child.kill(signal);

    expect(await ended).toMatchObject({ code });
    await blocker.commit();
    expect(await filesNamed(signal)).toEqual(left);
  });

  it('does not import plain text beside encoded payloads unless told to', async () => {
    await teach(app, 1);
    const lines = await unwrap(await app.store.exportScope({ scope: 'acme' })).toArray();
    await writeFile(inFolder('plain.jsonl'), lines);
    await writeFile(inFolder('codec.cjs'), CODEC);

    await valueOf(app.url, 'import sealed plain.jsonl --module codec.cjs');
    expect(await run(app.url, 'import next plain.jsonl')).toMatchObject(
      failure(2, 'holds encoded payloads'),
    );
    expect(await valueOf(app.url, 'import next plain.jsonl --plaintext')).toMatchObject({
      cues: 1,
    });
  });

  it('does not import plain text where only a lesson is encoded so far', async () => {
    const payloadCodec = { encode: (text) => btoa(text), decode: (text) => atob(text) };
    const { store } = await boot(app.dataSource, { payloadCodec });
    unwrap(await store.addLesson({ scope: 'acme', text: 'Check the policy first.' }));

    expect(await run(app.url, 'import next -')).toMatchObject(failure(2, 'holds encoded payloads'));
  });

  it('does not import as plain text what its source had encoded, unless told to', async () => {
    await teach(app, 1);
    await writeFile(inFolder('codec.cjs'), CODEC);
    const { stdout: exported } = await run(app.url, 'export acme --module codec.cjs');
    unwrap(await app.store.eraseScope({ scope: 'acme' }));

    expect(await run(app.url, 'import acme -', `\uFEFF\n${exported}`)).toMatchObject(
      failure(2, 'comes from a database with a codec'),
    );
    for (const flag of ['--plaintext', '--module codec.cjs']) {
      unwrap(await app.store.eraseScope({ scope: 'acme' }));
      expect((await run(app.url, `import acme - ${flag}`, exported)).stdout).toContain('1 cue');
    }
  });

  it('re-embeds with a compiled default export, and exits though the module keeps a timer', async () => {
    await teach(app, 3);
    await writeFile(
      inFolder('options.cjs'),
      `setInterval(() => {}, 1000); exports.default = { dimensions: '2', embedder: ${EMBEDDER} };`,
    );

    expect(await run(app.url, 'reembed --module options.cjs --no-switch')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('The old model still serves'),
      stderr: expect.stringContaining('embedding: 0 of 3 (0%)'),
    });
    expect(await valueOf(app.url, 'reembed --module options.cjs --yes')).toEqual({
      embedded: 0,
      deleted: 3,
      switched: true,
    });

    expect((await run(app.url, 'status')).stdout).toContain('2 dimensions, lengths');
  });
});
