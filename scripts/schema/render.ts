// Writes what the migrator installs to schema/, a file for each table, type and function.
//
//   npm run schema
//   npm run schema -- --check    changes nothing, and fails if a file is out of date
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { createEmbeddedDataSource } from '../../lib/embedded/index.js';
import { migrateMnemosyne } from '../../lib/module/migrate-mnemosyne.js';
import { functionDefinitions } from '../../lib/postgres/migrator/functions.js';
import { readTablesAndTypes } from './tables.js';

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;

const dataSource = await createEmbeddedDataSource();
await migrateMnemosyne(dataSource, { dimensions: 1536 });
const { tables, types } = await readTablesAndTypes(dataSource);
await dataSource.destroy();

const all = functionDefinitions('public');
const wrappers = all.filter(({ name }) => name.startsWith('try_'));
const functions = all.filter((definition) => !wrappers.includes(definition));

const wanted = new Map<string, string>();
for (const [folder, definitions] of Object.entries({ tables, types, functions, wrappers })) {
  for (const { name, text } of definitions) {
    const path = `schema/${folder}/${name}.sql`;
    if (wanted.has(path)) throw new Error(`${name} is defined twice`);
    wanted.set(path, `${text}\n`);
  }
}

const existing = existsSync('schema') ? readdirSync('schema', { recursive: true }) : [];
const paths = existing.map((path) => `schema/${path}`).filter((path) => path.endsWith('.sql'));
const found = new Map(paths.map((path) => [path, readFileSync(path, 'utf8')]));
const outdated = [...new Set([...wanted.keys(), ...paths])].filter(
  (path) => wanted.get(path) !== found.get(path),
);

if (check && outdated.length > 0) {
  console.error(`Out of date; run "npm run schema":\n${outdated.join('\n')}`);
  process.exit(1);
}
for (const path of outdated) {
  mkdirSync(dirname(path), { recursive: true });
  if (wanted.has(path)) writeFileSync(path, wanted.get(path)!);
  else rmSync(path);
}
console.log(`schema/ has ${wanted.size} files, of which ${outdated.length} changed`);
