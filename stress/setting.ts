import { setTimeout as delay } from 'node:timers/promises';
import { NestFactory } from '@nestjs/core';
import {
  MnemosyneMigrator,
  MnemosyneModule,
  ReasonletExecutions,
  ReasonletMemory,
  ReasonletStore,
} from 'nestjs-mnemosyne';
import type { Evaluator } from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import type pg from 'pg';
import { DataSource } from 'typeorm';
import { DIMENSIONS, wordEmbedder } from '../test/support/fixtures.js';

export const PROCESSES = 4;
export const CLIENTS_PER_PROCESS = 8;
export const WORKER_NAME = 'stress worker';

/** The only scope that is erased whole. */
export const VOLATILE_SCOPE = 'acme%';
export const SCOPES = ['acme', 'Acme', VOLATILE_SCOPE];
/** It passes its playbook to all of them but `Acme`. */
export const PARENT = 'company';
export const CHILDREN = ['acme', VOLATILE_SCOPE];
export const parentOf = (scope: string) => (CHILDREN.includes(scope) ? PARENT : undefined);
export const ERASED_SUBJECTS = ['ada', 'bo'];
export const SUBJECTS = [...ERASED_SUBJECTS, 'cy', 'di', undefined];
/** How the ids begin of agents' users who may be erased. */
export const LEAVER = 'leaver';
/** A word that only one turn of one conversation has. */
export const MARKER = 'zq[a-p]{12}';
export const LEASE_MS = 1_000;

/** No prune takes anything younger. */
export const RETENTION_MS = 3_000;

/**
 * What the store has acknowledged, and the `words` that it was given. `at` is when an erase was first
 * sent, or a capture last.
 */
export interface LedgerEntry {
  kind: 'execution' | 'verdict' | 'step' | 'end' | 'erase' | 'host row' | 'words' | 'turn' | 'call';
  subject?: string;
  scope: string;
  id?: string;
  ordinal?: number;
  value?: string;
  at?: Date;
}

/** What a worker sends after each operation. It sends ledger entries at once, as it may be killed. */
export interface Report {
  /** `ok` or an error's code for each try of each call, and what became of agents' runs. */
  answers: string[];
  problem?: string;
}

export interface Assignment {
  url: string;
  /** Whether its calls go through `withTenant`, each in a transaction of the host's. */
  byTenant: boolean;
  holdout: number;
  seed: number;
  firstClient: number;
  operations: number;
  /** By the processes that it replaces. */
  done: number;
}

/** Judges agents' runs by their answer, and words its lessons from their request. */
const evaluator: Evaluator = async ({ question = '', answer }) => {
  if (answer === undefined) return undefined;
  await delay(100 * Math.random());
  return { success: answer.startsWith('Done'), lesson: `Ask twice about ${question.slice(0, 80)}` };
};

export type App = Awaited<ReturnType<typeof connectApp>>;

export async function connectApp(
  url: string,
  applicationName: string,
  { byTenant = false, holdout = 0 } = {},
) {
  const poolSize = CLIENTS_PER_PROCESS;
  const dataSource = new DataSource({ type: 'postgres', url, applicationName, poolSize });
  // A worker that replaces a killed one may start while the server is down.
  while (!dataSource.isInitialized) await dataSource.initialize().catch(() => delay(100));
  // A backend that is killed as it connects fails before TypeORM listens, and that ends the process.
  const { master } = dataSource.driver as unknown as { master: pg.Pool };
  master.on('connect', (client) => {
    const ignore = () => undefined;
    client.on('error', ignore);
    setImmediate(() => client.off('error', ignore));
  });
  const mnemosyne = MnemosyneModule.forRoot({
    dimensions: DIMENSIONS,
    dataSource,
    embedder: wordEmbedder(),
    evaluator,
    parentScope: parentOf,
    ...(byTenant && {
      withTenant: (_, work) => dataSource.transaction(work),
      scopes: () => [...SCOPES, PARENT],
    }),
  });
  const agents = AgentMemoryModule.register({
    success: 'evaluator',
    holdout,
    queue: { leaseMs: LEASE_MS },
  });
  const module = { module: class StressModule {}, imports: [mnemosyne, agents] };
  const context = await NestFactory.createApplicationContext(module, { logger: false });
  return {
    dataSource,
    close: () => context.close().then(() => dataSource.destroy()),
    agent: context.get(AgentMemory),
    store: context.get(ReasonletStore),
    memory: context.get(ReasonletMemory),
    executions: context.get(ReasonletExecutions),
    migrator: context.get(MnemosyneMigrator),
  };
}
