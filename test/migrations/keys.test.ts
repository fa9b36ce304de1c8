import { expect, it } from '@jest/globals';
import { useApp } from '../support/app.js';

const app = useApp();

it('has the scope in every key of every table that holds user data', async () => {
  const tables = await app.dataSource.query(`
    SELECT DISTINCT relname AS name FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
    WHERE connamespace = 'mnemosyne'::regnamespace AND contype IN ('p', 'f', 'u')
      AND pg_get_constraintdef(pg_constraint.oid) !~ '\\mscope\\M'`);

  expect(tables.map(({ name }) => name).sort()).toEqual([
    'erasure_markers',
    'migrations',
    'settings',
  ]);
});
