import { randomUUID } from 'node:crypto';
import type { DataSource } from 'typeorm';
import { installedVersion } from '../../module/installed-version.cjs';
import { OPTIONAL_PEERS } from '../../module/optional-peers.js';
import { connect } from '../connect.js';
import { invalid } from '../failure.js';

type Work<T> = (dataSource: DataSource) => Promise<T>;

async function using<T>(dataSource: DataSource, work: Work<T>): Promise<T> {
  try {
    return await work(dataSource);
  } finally {
    await dataSource.destroy();
  }
}

/** Works on an empty database in this process's memory. */
export async function inMemory<T>(work: Work<T>): Promise<T> {
  // Only a directory needs its lock.
  const { 'fs-native-extensions': _, ...needed } = OPTIONAL_PEERS.embedded;
  const peers = Object.entries(needed);
  if (!peers.every(([name]) => installedVersion(name))) {
    const packages = peers.map(([name, range]) => `"${name}@${range}"`).join(' ');
    throw invalid(
      `a database in memory needs: npm install --save-dev --save-exact ${packages}\n` +
        'Or add --on-server, for a temporary database on the server of DATABASE_URL.',
    );
  }
  const { createEmbeddedDataSource } = await import('../../embedded/index.js');
  return using(await createEmbeddedDataSource(), work);
}

/** Works on a new database beside the one that `url` names, and drops it. */
export async function onServer<T>(url: string | undefined, work: Work<T>): Promise<T> {
  const name = `mnemosyne_backtest_${randomUUID().replaceAll('-', '')}`;
  return using(await connect(url), async (server) => {
    await server.query(`CREATE DATABASE ${name} TEMPLATE template0`).catch(({ message }: Error) => {
      throw new Error(`cannot create a temporary database: ${message}`);
    });
    try {
      const scratchUrl = url!.replace(/(\/\/[^/?]*)[^?]*/, `$1/${name}`);
      return await using(await connect(scratchUrl), async (scratch) => {
        // A pooler may send every name to one database.
        const [found] = await scratch.query<[{ name: string }]>(
          'SELECT current_database() AS name',
        );
        if (found.name !== name) throw invalid('DATABASE_URL leads to one database only');
        return work(scratch);
      });
    } finally {
      await server.query(`DROP DATABASE ${name} WITH (FORCE)`);
    }
  });
}
