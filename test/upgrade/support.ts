import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot } from '../support/app.js';
import { createDatabase } from '../support/database.js';
import { OPTIONS } from './host.js';

/** A time to the second, as SQL or JSON has it in UTC, or a JSON field in epoch milliseconds. */
const TIME = /\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d|(?<=": ?)\d{13}\b/g;

function later(time, byMs) {
  if (/^\d+$/.test(time)) return Number(time) + byMs;
  const moved = new Date(Date.parse(`${time}Z`) + byMs);
  return moved.toISOString().slice(0, 19).replace('T', time[10]);
}

/**
 * What a release wrote, with its times moved to a minute ago. Otherwise its lessons would fade and
 * its open runs expire as the fixtures grow old.
 */
export function storedBy(version) {
  const read = (name) =>
    String(gunzipSync(readFileSync(new URL(`from-${version}/${name}.gz`, import.meta.url))));
  const writtenAt = Date.parse(JSON.parse(read('answers.json')).madeAt);
  const shiftMs = 1000 * Math.floor((Date.now() - writtenAt) / 1000 - 60);
  const fixture = (name) => read(name).replace(TIME, (time) => later(time, shiftMs));

  return {
    writtenAt,
    answers: JSON.parse(fixture('answers.json')),
    exportOf: (scope) => fixture(`${scope}.jsonl`),
    /** Puts the release's schema, functions and rows into an empty database. */
    restore: (dataSource) =>
      dataSource.transaction((manager) => manager.query(fixture('database.sql'))),
  };
}

/** For the enclosing block, an app on the release's migrated `database`, or its imported `export`. */
export function useUpgraded(release, kind, optionsOfScopes) {
  const app = {};
  beforeAll(async () => {
    Object.assign(app, await createDatabase());
    Object.assign(app, await boot(app.dataSource, OPTIONS));
    if (kind === 'database') await release.restore(app.dataSource);
    unwrap(await app.migrator.migrate());
    if (kind === 'database') return;
    for (const [scope, options] of Object.entries(optionsOfScopes)) {
      const { store } = await boot(app.dataSource, options);
      unwrap(await store.importScope({ scope, source: [release.exportOf(scope)] }));
    }
  });
  afterAll(() => app.drop?.());
  return app;
}

export const stepsOf = ({ graph }) => graph.nodes.flatMap(({ tool }) => tool ?? []).join(' ');

/** Every row of every table, as text. */
export async function everythingIn({ dataSource }, scope) {
  const tables = await dataSource.query(
    `SELECT tablename FROM pg_tables WHERE schemaname = 'mnemosyne'`,
  );
  const rows = await dataSource.query(
    tables.map(({ tablename }) => `SELECT t::text FROM mnemosyne.${tablename} t`).join(' UNION '),
  );
  return JSON.stringify(rows.filter(({ t }) => !scope || t.includes(scope)));
}
