// For each release's `make.ts`.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { unwrap } from 'nestjs-mnemosyne';
import { readBack } from './host.js';

/** As statements that any driver can run in one transaction, on PostgreSQL 15 or later. */
export function dump(url) {
  const program = join(process.env.MNEMOSYNE_TEST_PG_BIN!, 'pg_dump');
  const text = execFileSync(program, ['--inserts', '--no-owner', url], { encoding: 'utf8' });
  const sessionState = /^(\\\w*restrict |SET \w+ = |SELECT pg_catalog.set_config).*\n/gm;
  return `SET LOCAL check_function_bodies = false;\n${text.replace(sessionState, '')}`;
}

export async function exportOf({ store }, scope) {
  return (await unwrap(await store.exportScope({ scope })).toArray()).join('');
}

export async function answersOf(app, scope) {
  const idsOf = async (page, idOf) => unwrap(await page).items.map(idOf);
  return readBack(
    app,
    scope,
    await idsOf(app.store.list({ scope, limit: 200 }), ({ reasonlet }) => reasonlet.id),
    await idsOf(app.executions.list({ scope, limit: 200 }), ({ id }) => id),
  );
}

export function writeFixtures(beside, files) {
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(new URL(`${name}.gz`, beside), gzipSync(text));
  }
}
