import { NestFactory } from '@nestjs/core';
import {
  MnemosyneMigrator,
  MnemosyneModule,
  ReasonletExecutions,
  ReasonletMemory,
  ReasonletStore,
  unwrap,
} from 'nestjs-mnemosyne';
import type { MnemosyneOptions, Result } from 'nestjs-mnemosyne';
import { DataSource } from 'typeorm';
import { graphFor, questionFor } from './corpus.js';
import type { Grouping, Row } from './corpus.js';
import { createDatabase } from './database.js';

export async function boot(dataSource: DataSource, options: MnemosyneOptions) {
  const module = MnemosyneModule.forRoot({ ...options, dataSource });
  const app = await NestFactory.createApplicationContext(module, { logger: ['error', 'warn'] });
  unwrap(await app.get(MnemosyneMigrator).migrate());
  return {
    store: app.get(ReasonletStore),
    memory: app.get(ReasonletMemory),
    executions: app.get(ReasonletExecutions),
    migrator: app.get(MnemosyneMigrator),
    shutDown: () => app.close(),
  };
}

export type Services = Awaited<ReturnType<typeof boot>>;

/** Mnemosyne with default settings, on a database of its own. */
export async function startMnemosyne(options: MnemosyneOptions) {
  const database = await createDatabase();
  const extra = { idleTimeoutMillis: 0 };
  const dataSource = await new DataSource({
    type: 'postgres',
    url: database.url,
    extra,
  }).initialize();
  const services = await boot(dataSource, options);
  async function close() {
    await services.shutDown();
    await dataSource.destroy();
    await database.drop();
  }
  return { ...services, dataSource, database, close };
}

const RUN = { outcome: { success: true }, provenance: { source: 'bench' } };

/** Each row is a Reasonlet, or with `topic` a cue of its topic's Reasonlet. */
export function captureOf(row: Row, by: Grouping = 'key') {
  const { scope, intent, vector: embedding } = row;
  const name = row[by];
  return {
    ...RUN,
    scope,
    intent,
    embedding,
    name,
    question: questionFor(row),
    graph: graphFor(name, row.nodes),
  };
}

/** Keeps near-duplicates too, so that every contender holds the same vectors. */
export async function load(store: ReasonletStore, rows: Row[], by: Grouping = 'key') {
  const captures = rows.map((row) => captureOf(row, by));
  return (await store.rememberMany(captures, { nearDuplicateSimilarity: 2 })).map(unwrap);
}

/** A failed call must stop the benchmark, and not be timed as a quick one. */
export async function succeed<T>(call: Promise<Result<T>>): Promise<T> {
  return unwrap(await call);
}
