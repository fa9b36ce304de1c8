import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** What is developed against, the oldest pgvector that works, and one that must be refused. */
const PGVECTOR_FOR = { 18: '0.8.1', 17: '0.8.0', 16: '0.7.4' };

/** Gives the `bin` folder of a PostgreSQL with pgvector, installed from conda-forge at first use. */
export function installPostgres(postgresql: keyof typeof PGVECTOR_FOR = 18): string {
  const pgvector = PGVECTOR_FOR[postgresql];
  const tools = process.env.MNEMOSYNE_TOOLS || '.data/tools';
  const prefix = resolve(tools, `postgresql-${postgresql}-pgvector-${pgvector}`);
  if (!existsSync(join(prefix, 'bin', 'postgres'))) {
    console.log(`Installing PostgreSQL ${postgresql} and pgvector ${pgvector} with micromamba...`);
    const packages = [`postgresql=${postgresql}`, `pgvector=${pgvector}`];
    const create = ['create', '--yes', '--quiet', '--prefix', prefix, '--channel', 'conda-forge'];
    execFileSync('micromamba', [...create, ...packages], { stdio: 'inherit' });
  }
  return join(prefix, 'bin');
}
