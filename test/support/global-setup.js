import { PostgreSqlContainer } from '@testcontainers/postgresql';
import { getContainerRuntimeClient } from 'testcontainers';

const IMAGE = 'pgvector/pgvector:pg18';

function dockerAnswers() {
  return getContainerRuntimeClient().then(
    () => true,
    () => false,
  );
}

/** Chooses the database for the whole run. Workers inherit the URL through the environment. */
export default async function globalSetup() {
  if (process.env.MNEMOSYNE_TEST_DATABASE_URL) return;
  if (await dockerAnswers()) {
    globalThis.postgresContainer = await new PostgreSqlContainer(IMAGE).start();
    process.env.MNEMOSYNE_TEST_DATABASE_URL = globalThis.postgresContainer.getConnectionUri();
    return;
  }
  console.log(
    '\nNo MNEMOSYNE_TEST_DATABASE_URL and no Docker, so the tests run on the embedded database.' +
      '\nIt has one connection: tests that need a PostgreSQL server are reported as skipped.\n',
  );
}
