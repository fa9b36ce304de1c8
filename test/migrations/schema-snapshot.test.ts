import { expect, it } from '@jest/globals';
import { useApp } from '../support/app.js';

const app = useApp();

// PostgreSQL 18 also lists NOT NULL as a constraint, which is left out so that versions agree.
const TABLES = `
  SELECT concat_ws(E'\\n  ',
    'TABLE ' || c.oid::regclass || coalesce(' WITH ' || array_to_string(reloptions, ', '), ''),
    (SELECT string_agg(concat_ws(' ',
              attname, format_type(atttypid, atttypmod),
              'COLLATE ' || (SELECT collname FROM pg_collation WHERE oid = attcollation AND collname <> 'default'),
              CASE WHEN attnotnull THEN 'NOT NULL' END,
              CASE WHEN attstattarget >= 0 THEN 'STATISTICS ' || attstattarget END,
              CASE WHEN attidentity <> '' THEN 'IDENTITY' END,
              CASE attgenerated WHEN '' THEN 'DEFAULT ' ELSE 'GENERATED ' END || pg_get_expr(adbin, adrelid)
            ), E'\\n  ' ORDER BY attnum)
     FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
     WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
    (SELECT string_agg(concat('CONSTRAINT ', conname, ' ', pg_get_constraintdef(oid)), E'\\n  ' ORDER BY conname)
     FROM pg_constraint WHERE conrelid = c.oid AND contype <> 'n'),
    (SELECT string_agg(pg_get_indexdef(indexrelid), E'\\n  ' ORDER BY indexrelid::regclass::name)
     FROM pg_index
     WHERE indrelid = c.oid AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid))
  ) AS text
  FROM pg_class c WHERE relnamespace = 'mnemosyne'::regnamespace AND relkind = 'r' ORDER BY relname`;

const TYPES = `
  SELECT concat('TYPE ', t.oid::regtype, ' ', array_agg(enumlabel ORDER BY enumsortorder)) AS text
  FROM pg_type t JOIN pg_enum ON enumtypid = t.oid
  WHERE typnamespace = 'mnemosyne'::regnamespace GROUP BY t.oid, typname ORDER BY typname`;

it('migrates to the committed schema; `npm run schema:snapshot` accepts a change', async () => {
  const objects = [...(await app.dataSource.query(TYPES)), ...(await app.dataSource.query(TABLES))];

  expect(objects.map(({ text }) => text).join('\n\n')).toMatchSnapshot();
});

it('has the scope in every key of every table that holds user data', async () => {
  const tables = await app.dataSource.query(`
    SELECT DISTINCT conrelid::regclass::text AS name FROM pg_constraint
    WHERE connamespace = 'mnemosyne'::regnamespace AND contype IN ('p', 'f', 'u')
      AND pg_get_constraintdef(oid) !~ '\\mscope\\M'`);

  expect(tables.map(({ name }) => name).sort()).toEqual([
    'mnemosyne.erasure_markers',
    'mnemosyne.migrations',
    'mnemosyne.settings',
  ]);
});
