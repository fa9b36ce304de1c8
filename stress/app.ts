import type { IncomingMessage } from 'node:http';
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
import { MnemosyneMcpModule } from 'nestjs-mnemosyne/mcp';
import type pg from 'pg';
import { DataSource } from 'typeorm';
import { DIMENSIONS, wordEmbedder } from '../test/support/fixtures.js';
import { payloadCodec } from './codec.js';
import { CLIENTS_PER_PROCESS, LEASE_MS, LOOK_UPS, PARENT, parentOf, SCOPES } from './setting.js';
import type { AppSettings } from './setting.js';

/** Judges agents' runs by their answer, and words its lessons from their request. */
const evaluator: Evaluator = async ({ question = '', answer }) => {
  if (answer === undefined) return undefined;
  await delay(100 * Math.random());
  return { success: answer.startsWith('Done'), lesson: `Ask twice about ${question.slice(0, 80)}` };
};

async function connect(url: string, applicationName: string): Promise<DataSource> {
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
  return dataSource;
}

export type App = Awaited<ReturnType<typeof startApp>>;

/** Serves MCP on a port that the system picks, and that all of the run's workers share. */
export async function startApp(name: string, { url, codec, byTenant, holdout }: AppSettings) {
  const dataSource = await connect(url, name);
  const mnemosyne = MnemosyneModule.forRoot({
    dimensions: DIMENSIONS,
    dataSource,
    embedder: wordEmbedder(),
    evaluator,
    parentScope: parentOf,
    ...(codec && { payloadCodec }),
    ...(byTenant && {
      withTenant: (_, work) => dataSource.transaction(work),
      scopes: () => [...SCOPES, PARENT],
    }),
  });
  const agent = { holdout, checks: true, queue: { leaseMs: LEASE_MS } };
  const imports = [
    mnemosyne,
    AgentMemoryModule.register({ ...agent, success: 'evaluator', prefetch: LOOK_UPS }),
    MnemosyneMcpModule.forRoot({
      agent,
      authorize: ({ headers }: IncomingMessage) => JSON.parse(headers.grant as string),
    }),
  ];
  const app = await NestFactory.create(
    { module: class StressModule {}, imports },
    { logger: false, forceCloseConnections: true },
  );
  await app.listen(0, '127.0.0.1');
  return {
    dataSource,
    mcpUrl: new URL('/mcp', await app.getUrl()),
    close: () => app.close().then(() => dataSource.destroy()),
    agent: app.get(AgentMemory),
    store: app.get(ReasonletStore),
    memory: app.get(ReasonletMemory),
    executions: app.get(ReasonletExecutions),
    migrator: app.get(MnemosyneMigrator),
  };
}
