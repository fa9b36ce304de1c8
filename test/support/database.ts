import { randomUUID } from 'node:crypto';
import { describe, it } from '@jest/globals';
import pg from 'pg';
import { DataSource } from 'typeorm';

/** Unset when the tests run on the embedded database. */
export const serverUrl = process.env.MNEMOSYNE_TEST_DATABASE_URL;

const skipped = (skip) => (name, body) => skip(`${name} [needs a PostgreSQL server]`, body);

/** For tests that need several connections, roles or the server's own tools. */
export const describeOnServer = serverUrl ? describe : skipped(describe.skip);
export const itOnServer = serverUrl ? it : skipped(it.skip);

export async function asAdministrator(statement, url = serverUrl) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(statement)).rows;
  } finally {
    await client.end();
  }
}

export function connect(url, options = {}) {
  return new DataSource({ type: 'postgres', url, ...options }).initialize();
}

/** An empty database of the test's own. The one in the URL is only used to create and drop it. */
export async function createDatabase(dataSourceOptions = {}) {
  if (!serverUrl) {
    const { createEmbeddedDataSource } = await import('nestjs-mnemosyne/embedded');
    const dataSource = await createEmbeddedDataSource();
    return { dataSource, url: undefined, drop: () => dataSource.destroy() };
  }

  const name = `mnemosyne_test_${randomUUID().replaceAll('-', '')}`;
  await asAdministrator(`CREATE DATABASE ${name}`);
  const url = Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
  const dataSource = await connect(url, dataSourceOptions);
  async function drop() {
    if (dataSource.isInitialized) await dataSource.destroy();
    await asAdministrator(`DROP DATABASE ${name} WITH (FORCE)`);
  }
  return { dataSource, url, drop };
}
