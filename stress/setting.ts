import { NestFactory } from '@nestjs/core';
import {
  MnemosyneMigrator,
  MnemosyneModule,
  ReasonletExecutions,
  ReasonletMemory,
  ReasonletStore,
} from 'nestjs-mnemosyne';
import { DataSource } from 'typeorm';
import { DIMENSIONS, wordEmbedder } from '../test/support/fixtures.js';

export const PROCESSES = 4;
export const CLIENTS_PER_PROCESS = 8;
export const WORKER_NAME = 'stress worker';

/** The only scope that is erased whole. */
export const VOLATILE_SCOPE = 'acme%';
export const SCOPES = ['acme', 'Acme', VOLATILE_SCOPE];
export const ERASED_SUBJECTS = ['ada', 'bo'];
export const SUBJECTS = [...ERASED_SUBJECTS, 'cy', 'di', undefined];

/** No prune takes anything younger. */
export const RETENTION_MS = 3_000;

/** What the store has acknowledged. `at` is when the call was first sent. */
export interface LedgerEntry {
  kind: 'execution' | 'verdict' | 'step' | 'end' | 'erase';
  scope: string;
  id?: string;
  ordinal?: number;
  value?: string;
  at?: Date;
}

/** What a worker sends after each operation. */
export interface Report {
  operation: string;
  /** `ok` or an error's code, for each try of each call. */
  answers: string[];
  ledger: LedgerEntry[];
  problem?: string;
}

export interface Assignment {
  url: string;
  seed: number;
  /** How many operations each client does, by its number. */
  quotas: [client: number, operations: number][];
}

export type App = Awaited<ReturnType<typeof connectApp>>;

export async function connectApp(url: string, applicationName: string) {
  const poolSize = CLIENTS_PER_PROCESS;
  const dataSource = await new DataSource({
    type: 'postgres',
    url,
    applicationName,
    poolSize,
  }).initialize();
  const module = MnemosyneModule.forRoot({
    dimensions: DIMENSIONS,
    dataSource,
    embedder: wordEmbedder(),
  });
  const context = await NestFactory.createApplicationContext(module, { logger: false });
  return {
    dataSource,
    store: context.get(ReasonletStore),
    memory: context.get(ReasonletMemory),
    executions: context.get(ReasonletExecutions),
    migrator: context.get(MnemosyneMigrator),
  };
}
