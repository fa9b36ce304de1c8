import { randomUUID } from 'node:crypto';
import { Module } from '@nestjs/common';
import type { DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { MnemosyneMigrator, MnemosyneModule, unwrap } from 'nestjs-mnemosyne';
import type { Embedder, MnemosyneOptions } from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import type { AgentMemoryOptions } from 'nestjs-mnemosyne/agent';
import { DataSource } from 'typeorm';
import { asLog, TOOLS } from './conversations.js';
import type { Conversation } from './conversations.js';
import { createDatabase } from './database.js';
import type { BenchDatabase } from './database.js';
import { DIMENSIONS } from './timed-embedder.js';

type Options = Partial<MnemosyneOptions> &
  Pick<AgentMemoryOptions, 'prefetch' | 'checks'> & { database?: BenchDatabase };

@Module({})
class BenchModule {}

/** A Nest application with agent memory, on a database of its own. Each run gets the `verdict`. */
export async function startAgentApp(
  embedder: Embedder,
  verdict: true | undefined,
  others: DynamicModule[] = [],
  { prefetch, checks, database: given, ...options }: Options = {},
) {
  const database = given ?? (await createDatabase());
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

const tools = Object.fromEntries(TOOLS.map((tool) => [tool, ['id']]));

/** A turn that follows its procedure. Gives the time until the first advice, and until it is stored. */
export async function timeTurn(
  { agentMemory }: AgentApp,
  scope: string,
  { question, turns }: Conversation,
) {
  const steps = turns[0]!.calls.map((call) => [call]);
  const began = performance.now();
  const run = agentMemory.run({ scope, subjectId: randomUUID() });
  const prompt = await run.begin({ question, tools });
  const advised = performance.now() - began;
  for (const done of steps.keys()) await run.advise(steps.slice(0, done + 1));
  run.end({ status: 'finished', steps });
  const { status } = await run.captured;
  if (status !== 'stored') throw new Error(`The run was ${status}, and not stored.`);
  return { advised, saved: performance.now() - began, hasPlaybook: !!prompt?.includes('Policy') };
}
