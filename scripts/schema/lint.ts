// Checks the schema for forms that Citus refuses, and every PL/pgSQL function with plpgsql_check. As
// conda-forge lacks that, it unpacks Debian's or Ubuntu's build into a conda-forge PostgreSQL of the
// same major version, and changes nothing else.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { DataSource } from 'typeorm';
import { functionDefinitions } from '../../lib/postgres/migrator/functions.js';
import { TestServer } from '../../test/support/server.js';
import { findRefusedForms } from './citus-forms.js';

const FINDINGS = `
  SELECT format('schema/%s/%s.sql:%s: %s: %s',
    CASE WHEN starts_with(proname, 'try_') THEN 'wrappers' ELSE 'functions' END, proname,
    coalesce(lineno, 1), level, message) AS finding
  FROM pg_proc p JOIN pg_language l ON l.oid = prolang,
    plpgsql_check_function_tb(p.oid, fatal_errors => false)
  WHERE pronamespace = 'mnemosyne'::regnamespace AND lanname = 'plpgsql'
    -- The first is said of every untyped literal, and the second of each routine's _generation.
    AND message !~ '^(target type is different|never read variable)'
    -- A routine may take its scope only so that Citus runs it on that scope's worker.
    AND (message <> 'unused parameter "_scope"' OR proname NOT IN ('fetch_export', 'close_export'))
  ORDER BY proname, lineno`;

// conda-forge's pgvector for that version is too old to migrate with, so the tables come from
// schema/, and the one operator that it lacks is declared. Nothing is executed.
const SET_UP = `
  CREATE SCHEMA mnemosyne;
  CREATE EXTENSION plpgsql_check;
  CREATE EXTENSION vector;
  DO $$ BEGIN
    IF to_regoperator('<~>(bit, bit)') IS NULL THEN
      CREATE FUNCTION hamming_distance(bit, bit) RETURNS float8 IMMUTABLE RETURN 0;
      CREATE OPERATOR <~> (LEFTARG = bit, RIGHTARG = bit, FUNCTION = hamming_distance);
    END IF;
  END $$`;

/** Without foreign keys, tables load in any order. The HNSW index only needs to exist. */
const simplified = (tables: string) =>
  tables.replace(/,\n.* FOREIGN KEY .*[^,\n]/g, '').replace(/USING hnsw .*/g, '(scope);');

const readFolder = (folder: string) =>
  readdirSync(join('schema', folder)).map((file) => ({
    name: basename(file, '.sql'),
    text: readFileSync(join('schema', folder, file), 'utf8'),
  }));

const readSchema = (folder: string) =>
  readFolder(folder)
    .map(({ text }) => text)
    .join('');

const run = (program: string, args: string[], cwd?: string) =>
  execFileSync(program, args, { cwd, encoding: 'utf8' });

/** Gives the `bin` folder of a PostgreSQL that has pgvector and plpgsql_check. */
function install(): string {
  const prefix = resolve(process.env.MNEMOSYNE_TOOLS || '.data/tools', 'plpgsql-check');
  const extensions = join(prefix, 'share', 'extension');
  if (existsSync(join(extensions, 'plpgsql_check.control'))) return join(prefix, 'bin');

  const offered = run('apt-cache', ['search', '--names-only', 'plpgsql-check$']);
  const [name, major] = /^postgresql-(\d+)-plpgsql-check/m.exec(offered) ?? [];
  if (!name || !major) throw new Error('apt has no plpgsql_check: run "apt-get update"');
  const packages = [`postgresql=${major}`, 'pgvector'];
  run('micromamba', ['create', '-yq', '--prefix', prefix, '--channel', 'conda-forge', ...packages]);

  run('apt-get', ['download', '-qq', name], prefix);
  const archive = readdirSync(prefix).find((file) => file.endsWith('.deb'))!;
  run('dpkg', ['--extract', archive, 'deb'], prefix);
  const unpacked = (...path: string[]) => join(prefix, 'deb', 'usr', ...path);
  const library = 'plpgsql_check.so';
  cpSync(unpacked('lib', 'postgresql', major, 'lib', library), join(prefix, 'lib', library));
  cpSync(unpacked('share', 'postgresql', major, 'extension'), extensions, { recursive: true });
  return join(prefix, 'bin');
}

async function lint(url: string): Promise<string[]> {
  const dataSource = await new DataSource({ type: 'postgres', url }).initialize();
  try {
    await dataSource.query(SET_UP);
    await dataSource.query(readSchema('types') + simplified(readSchema('tables')));
    for (const { text } of functionDefinitions('public')) await dataSource.query(text);
    const rows = await dataSource.query<{ finding: string }[]>(FINDINGS);
    return rows.map(({ finding }) => finding);
  } finally {
    await dataSource.destroy();
  }
}

const server = await TestServer.create(install());
const findings = [
  ...(await lint(server.url).finally(() => server.destroy())),
  ...findRefusedForms(readFolder('tables'), functionDefinitions('public')),
];
console.log(findings.join('\n') || 'The schema has no fault, and no form that Citus refuses');
process.exitCode = findings.length === 0 ? 0 : 1;
