import { Module } from '@nestjs/common';
import type { DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { MnemosyneMigrator, MnemosyneModule, unwrap } from 'nestjs-mnemosyne';
import type { Embedder, MnemosyneOptions } from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import type { AgentMemoryOptions } from 'nestjs-mnemosyne/agent';
import { DataSource } from 'typeorm';
import { asLog } from './conversations.js';
import type { Conversation } from './conversations.js';
import { createDatabase } from './database.js';
import { DIMENSIONS } from './timed-embedder.js';

type Options = Partial<MnemosyneOptions> & Pick<AgentMemoryOptions, 'prefetch' | 'checks'>;

@Module({})
class BenchModule {}

/** A Nest application with agent memory, on a database of its own. Each run gets the `verdict`. */
export async function startAgentApp(
  embedder: Embedder,
  verdict: true | undefined,
  others: DynamicModule[] = [],
  { prefetch, checks, ...options }: Options = {},
) {
  const database = await createDatabase();
  const dataSource = await new DataSource({ type: 'postgres', url: database.url }).initialize();
  const imports = [
    MnemosyneModule.forRoot({ dimensions: DIMENSIONS, dataSource, embedder, ...options }),
    AgentMemoryModule.register({ success: () => verdict, prefetch, checks }),
    ...others,
  ];
  const root = { module: BenchModule, imports };
  const app = await NestFactory.create(root, { logger: ['warn', 'error'] });
  unwrap(await app.get(MnemosyneMigrator).migrate());
  await app.init();
  const agentMemory = app.select(imports[1]!).get(AgentMemory, { strict: true });

  async function learn(scope: string, conversation: Conversation) {
    const report = await agentMemory.learn({ scope, ...asLog(conversation) });
    if (report.status !== 'stored') throw new Error('A conversation was not stored.');
    return report;
  }

  async function close() {
    await app.close();
    await dataSource.destroy();
    await database.drop();
  }
  return { app, agentMemory, database, learn, close };
}

export type AgentApp = Awaited<ReturnType<typeof startAgentApp>>;
