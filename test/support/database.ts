import { randomUUID } from 'node:crypto';
import { describe, it } from '@jest/globals';
import { MnemosyneMigrator, unwrap } from 'nestjs-mnemosyne';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { clusterTemplate, nodesOf } from './cluster.js';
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

/** Of a Citus cluster, the coordinator first. Empty for any other server. */
export const nodeUrls = directServerUrl ? await nodesOf(directServerUrl) : [];
export const onCitus = nodeUrls.length > 0;

/** For tests that look inside one server, or need what docs/citus.md says a cluster lacks. */
export const itUnlessCitus = onCitus ? it.skip : it;

if (onCitus) {
  // Whatever a test migrates is then spread over the workers.
  const { migrate } = MnemosyneMigrator.prototype;
  MnemosyneMigrator.prototype.migrate = async function (input, options) {
    const migrated = await migrate.call(this, input, options);
    const isComplete = migrated.ok && migrated.value.applied.length > 0 && !input?.to;
    const spread = isComplete && (await this.distribute({ shards: 2 }, options));
    // Some tests start a database of their own, which has no Citus.
    if (spread && !spread.ok && !spread.error.message.includes('has no Citus')) unwrap(spread);
    return migrated;
  };
}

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
  const onEachNode = (statement) =>
    Promise.all(
      (onCitus ? nodeUrls : [directServerUrl]).map((node) => asAdministrator(statement, node)),
    );
  const template = onCitus ? `TEMPLATE ${await clusterTemplate(nodeUrls)}` : '';
  await onEachNode(`CREATE DATABASE ${name} ${template}`);
  const [url, directUrl] = [serverUrl, directServerUrl].map(
    (server) => Object.assign(new URL(server), { pathname: `/${name}` }).href,
  );
  const dataSource = await connect(url, dataSourceOptions);
  async function drop() {
    if (dataSource.isInitialized) await dataSource.destroy();
    // Or the background worker of Citus on one node reconnects to another.
    if (onCitus) await onEachNode(`ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
    await onEachNode(`DROP DATABASE ${name} WITH (FORCE)`);
  }
  return { dataSource, url, directUrl, drop };
}
