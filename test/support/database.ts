import { randomUUID } from 'node:crypto';
import { describe, it } from '@jest/globals';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { createEmbeddedDatabase } from './embedded-database.js';

const { MNEMOSYNE_TEST_DATABASE_URL: testUrl, MNEMOSYNE_TEST_DIRECT_URL: pastPooler } = process.env;

/** What the product connects to, which may be a pooler. Unset on the embedded database. */
export const serverUrl = testUrl === 'embedded' ? undefined : testUrl;

/** The server itself, for administration, tools such as pg_dump, and state kept in a session. */
export const directServerUrl = serverUrl && (pastPooler || serverUrl);

const skipped = (skip) => (name, body) => skip(`${name} [needs a PostgreSQL server]`, body);

/** For tests that need several connections, roles or the server's own tools. */
export const describeOnServer = serverUrl ? describe : skipped(describe.skip);
export const itOnServer = serverUrl ? it : skipped(it.skip);

export async function asAdministrator(statement, url = directServerUrl) {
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
  if (!serverUrl || !directServerUrl) {
    return { ...(await createEmbeddedDatabase()), url: undefined, directUrl: undefined };
  }

  const name = `mnemosyne_test_${randomUUID().replaceAll('-', '')}`;
  await asAdministrator(`CREATE DATABASE ${name}`);
  const [url, directUrl] = [serverUrl, directServerUrl].map(
    (server) => Object.assign(new URL(server), { pathname: `/${name}` }).href,
  );
  const dataSource = await connect(url, dataSourceOptions);
  async function drop() {
    if (dataSource.isInitialized) await dataSource.destroy();
    await asAdministrator(`DROP DATABASE ${name} WITH (FORCE)`);
  }
  return { dataSource, url, directUrl, drop };
}
