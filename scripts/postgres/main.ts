// Starts a throwaway PostgreSQL on loopback for as long as a command runs, or until Ctrl-C.
//
//   npm run postgres
//   npm run postgres -- npm test
//   npm run postgres -- --pooled npm test    through PgBouncer in transaction mode
//   npm run postgres -- --older npm test     with the older versions that some tests start
//   npm run postgres -- --citus npm test     a coordinator and two workers, from MNEMOSYNE_CITUS_BIN
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { TestCluster } from '../../test/support/cluster.js';
import { startPooler } from '../../test/support/pooler.js';
import { TestServer } from '../../test/support/server.js';
import { installPostgres } from './install.js';

const pooled = process.argv[2] === '--pooled';
const older = process.argv[2] === '--older';
const citus = process.argv[2] === '--citus';
const [program, ...args] = process.argv.slice(pooled || older || citus ? 3 : 2);

const bin = citus ? process.env.MNEMOSYNE_CITUS_BIN : installPostgres();
if (!bin)
  throw new Error('--citus needs MNEMOSYNE_CITUS_BIN: the bin folder of a PostgreSQL with Citus');
// Debian puts it in a folder that only root has on PATH.
const pgbouncer = [...process.env.PATH!.split(delimiter), '/usr/sbin']
  .map((folder) => join(folder, 'pgbouncer'))
  .find((path) => existsSync(path));
if (pooled && !pgbouncer) throw new Error('--pooled needs pgbouncer on PATH');

/** For tests that start servers of their own. What kind ours is changes nothing for them. */
const programs =
  pooled || citus
    ? {}
    : {
        MNEMOSYNE_TEST_PG_BIN: bin,
        MNEMOSYNE_TEST_PG17_BIN: older ? installPostgres(17) : undefined,
        MNEMOSYNE_TEST_PG16_BIN: older ? installPostgres(16) : undefined,
        MNEMOSYNE_TEST_PGBOUNCER: pgbouncer,
      };

const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);

async function use(variables: Record<string, string | undefined>): Promise<void> {
  if (program) {
    const child = spawn(program, args, { stdio: 'inherit', env: { ...process.env, ...variables } });
    void interrupted.then(() => child.kill());
    const [code] = await once(child, 'exit');
    process.exitCode = code ?? 1;
    return;
  }
  console.log('PostgreSQL runs until you press Ctrl-C. In another shell:\n');
  for (const [name, value] of Object.entries(variables)) {
    if (value) console.log(`export ${name}='${value}'`);
  }
  await interrupted;
}

const server = await (citus ? TestCluster : TestServer).create(bin, { max_connections: 400 });
let pooler;
try {
  pooler = pooled ? await startPooler(server.url, pgbouncer) : undefined;
  const { url } = pooler ?? server;
  await use({
    ...programs,
    DATABASE_URL: url,
    MNEMOSYNE_TEST_DATABASE_URL: url,
    MNEMOSYNE_TEST_DIRECT_URL: pooler && server.url,
  });
} finally {
  await pooler?.stop();
  await server.destroy();
}
