import { cpSync, existsSync, mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll } from '@jest/globals';

/** A folder that is removed when the run ends. */
export const newFolder = () => mkdtempSync(join(process.env.MNEMOSYNE_TEST_SCRATCH!, 'test-'));

async function open(directory) {
  const { createEmbeddedDataSource } = await import('nestjs-mnemosyne/embedded');
  return createEmbeddedDataSource({ directory });
}

/** Creating a cluster is slow and copying one is quick, so a run creates it once. */
async function template() {
  const path = join(process.env.MNEMOSYNE_TEST_SCRATCH!, 'template');
  if (existsSync(path)) return path;
  const draft = newFolder();
  const dataSource = await open(draft);
  // No test cuts the power.
  await dataSource.query('ALTER SYSTEM SET fsync = off');
  await dataSource.destroy();
  try {
    renameSync(draft, path);
  } catch (error) {
    const anotherWorkerWon = existsSync(path);
    if (!anotherWorkerWon) throw error;
  }
  return path;
}

/** A directory that holds an empty embedded database. */
export async function newEmbeddedDirectory() {
  const directory = newFolder();
  cpSync(await template(), directory, { recursive: true });
  return directory;
}

const DROP_EVERYTHING = `
  DO $$
  DECLARE
    name regnamespace;
  BEGIN
    FOR name IN SELECT oid FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)' LOOP
      EXECUTE format('DROP SCHEMA %s CASCADE', name);
    END LOOP;
    CREATE SCHEMA public;
  END $$`;

/** The worker's engines that this file has taken, by the directory that stands for each. */
const taken = new Map();
let startEngine;

/** Opens a data source as the product does, but on an engine that is running already. */
async function start() {
  const { Engine } = await import('../../lib/embedded/engine.js');
  startEngine ??= Engine.start;
  Engine.start = async (directory) => taken.get(directory) ?? startEngine(directory);
  const engine = await globalThis.spareEngines.take(newEmbeddedDirectory);
  const directory = newFolder();
  taken.set(directory, { exchange: (messages) => engine.exchange(messages), stop() {} });
  return { engine, dataSource: await open(directory) };
}

async function giveBack({ engine, dataSource }) {
  await dataSource.destroy();
  await globalThis.spareEngines.giveBack(engine);
}

/** Emptied databases, which this file reuses. */
let spares: Awaited<ReturnType<typeof start>>[] | undefined = [];

afterAll(async () => {
  const returning = spares!.map(giveBack);
  // The file's own `afterAll` hooks run after this one.
  spares = undefined;
  await Promise.all(returning);
});

export async function createEmbeddedDatabase() {
  const database = spares?.pop() ?? (await start());
  const { engine, dataSource } = database;
  async function drop() {
    if (!dataSource.isInitialized) return engine.stop();
    await dataSource.query('DISCARD ALL');
    await dataSource.query(DROP_EVERYTHING);
    if (spares) spares.push(database);
    else await giveBack(database);
  }
  return { dataSource, drop };
}
