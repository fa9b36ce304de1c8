import { fork } from 'node:child_process';
import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { createEmbeddedDataSource } from 'nestjs-mnemosyne/embedded';
import { EntitySchema } from 'typeorm';
import { newEmbeddedDirectory, newFolder } from '../support/embedded-database.js';
import { until } from '../support/locks.js';

const REFUSAL = /is already open, in this process or another/;
const children: ChildProcess[] = [];

async function startOwner(directory) {
  const child = fork(new URL('owner.ts', import.meta.url), [directory], {
    execArgv: ['--import', 'tsx'],
  });
  children.push(child);
  await once(child, 'message');
  return child;
}

async function open(child) {
  child.send('open');
  const [answer] = await once(child, 'message');
  return answer;
}

async function killAll() {
  await Promise.all(
    children.splice(0).map((child) => child.kill('SIGKILL') && once(child, 'exit')),
  );
}

async function queryOnce(directory, statement) {
  const dataSource = await createEmbeddedDataSource({ directory });
  return dataSource.query(statement).finally(() => dataSource.destroy());
}

afterEach(killAll);

describe('the directory of an embedded database', () => {
  it('goes to one of several racing processes, and is whole after its SIGKILL', async () => {
    const directory = await newEmbeddedDirectory();
    const rivals = await Promise.all([1, 2, 3].map(() => startOwner(directory)));

    const answers = await Promise.all(rivals.map(open));
    const refusal = expect.stringMatching(REFUSAL);
    expect(answers.sort()).toEqual([refusal, refusal, 'open']);
    await expect(createEmbeddedDataSource({ directory })).rejects.toThrow(directory);

    await killAll();
    expect(await queryOnce(directory, 'TABLE notes')).toEqual([{ note: 'committed' }]);
  });

  it('opens after a SIGKILL in the middle of its creation', async () => {
    const directory = join(newFolder(), 'not', 'there yet');
    (await startOwner(directory)).send('open');
    const clusters = ['pgdata', 'pgdata.draft'];
    await until(() => clusters.some((name) => existsSync(join(directory, name, 'PG_VERSION'))));
    await killAll();

    expect(await queryOnce(directory, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  it('is refused under another name in the same process, until it is closed', async () => {
    const directory = await newEmbeddedDirectory();
    const alias = join(newFolder(), 'alias');
    symlinkSync(directory, alias);
    const first = await createEmbeddedDataSource({ directory });

    await expect(createEmbeddedDataSource({ directory: alias })).rejects.toThrow(REFUSAL);
    // The refused attempt must not have taken the lock with it.
    expect(await open(await startOwner(directory))).toMatch(REFUSAL);

    await first.destroy();
    await queryOnce(alias, `CREATE TABLE notes AS SELECT 'kept' AS note`);
    await first.initialize();
    expect(await first.query('TABLE notes')).toEqual([{ note: 'kept' }]);
    await first.destroy();
  });

  it('is freed when the DataSource fails to initialise', async () => {
    const directory = await newEmbeddedDirectory();
    const entities = [new EntitySchema({ name: 'keyless', columns: { note: { type: 'text' } } })];

    const failing = createEmbeddedDataSource({ directory, typeorm: { entities } });
    await expect(failing).rejects.toThrow('primary column');
    expect(await queryOnce(directory, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  it.each([
    [{ dir: 'data' }, '"dir"'],
    [{ directory: ' ' }, 'directory: must not be blank'],
    ['data', 'expected object'],
  ])('is never dropped in favour of memory: %j is refused', async (options, message) => {
    await expect(createEmbeddedDataSource(options as never)).rejects.toThrow(message);
  });
});
