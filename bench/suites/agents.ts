// Measures the latency that each integration adds to one call of a mock model, beside one recall.
// Usage: DATABASE_URL=postgres://… npx tsx bench/agent-latency.ts

import { randomUUID } from 'node:crypto';
import { AIMessage } from '@langchain/core/messages';
import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import * as ai from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import * as langChain from 'langchain';
import { MnemosyneMigrator, MnemosyneModule, ReasonletMemory, unwrap } from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import type { AgentRun } from 'nestjs-mnemosyne/agent';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { memoryMiddleware, withMemory as withLangChainMemory } from 'nestjs-mnemosyne/langchain';
import { testEmbedder } from 'nestjs-mnemosyne/testing';
import { DataSource } from 'typeorm';
import * as z from 'zod';

const DIMENSIONS = 384;
const CUES = 1_000;
const PROCEDURES = 100;
const WARM_UP = 200;
const ROUNDS = 500;
const SCOPE = 'bench';
const TOOLS = Array.from({ length: 10 }, (_, index) => `tool_${index}`);

const procedureOf = (cue: number) => [TOOLS[cue % 10]!, `tool_${Math.floor(cue / 10) % 10}`];
const questionOf = (cue: number) => `help with topic${cue % PROCEDURES} case${cue}`;

/** Embeds each text once, so that the measured calls get their vector instantly. */
function instantEmbedder() {
  const embedder = testEmbedder(DIMENSIONS);
  const known = new Map<string, ArrayLike<number>>();
  async function embed(texts: string[], options: { signal: AbortSignal }) {
    for (const text of texts) {
      if (!known.has(text)) known.set(text, (await embedder.embed([text], options))[0]!);
    }
    return texts.map((text) => known.get(text)!);
  }
  return { model: embedder.model, embed };
}

async function fill(memory: ReasonletMemory, dataSource: DataSource): Promise<void> {
  for (let cue = 0; cue < CUES; cue++) {
    const nodes = procedureOf(cue).map((tool, index) => ({ id: `${index}`, type: 'tool', tool }));
    const graph = { nodes, edges: [{ from: '0', to: '1' }] };
    const run = { graph, outcome: { success: true }, provenance: { source: 'bench' } };
    unwrap(await memory.remember({ scope: SCOPE, question: questionOf(cue), ...run }));
  }
  await dataSource.query('VACUUM ANALYZE');
  const [{ count }] = await dataSource.query('SELECT count(*)::int FROM mnemosyne.cues');
  if (count !== CUES) throw new Error(`The scope has ${count} cues, and should have ${CUES}.`);
}

/** Whether the latest model call was shown a procedure. */
let wasShown = false;

/** One tool call, then an answer. Gives the call with memory when it gets a run, else without. */
type Call = (question: string, run?: AgentRun) => PromiseLike<unknown>;

const schema = z.object({ id: z.string() });

function aiSdkCalls(): Record<string, Call> {
  const usage = {
    inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 0, text: 0, reasoning: 0 },
  };
  const toolCall = {
    type: 'tool-call',
    toolCallId: 'c',
    toolName: 'tool_0',
    input: '{"id":"1"}',
  } as const;
  function reply({ prompt }: { prompt: unknown[] }) {
    wasShown = JSON.stringify(prompt[0]).includes('<procedures>');
    const content = prompt.length === 1 ? [toolCall] : [];
    const finishReason = { unified: content[0] ? 'tool-calls' : 'stop', raw: undefined } as const;
    return { content, finishReason, usage, warnings: [] };
  }
  const mockModel = () =>
    new MockLanguageModelV3({
      doGenerate: async (options) => reply(options),
      async doStream(options) {
        const { content, finishReason } = reply(options);
        const chunks = [...content, { type: 'finish', finishReason, usage } as const];
        return {
          stream: ai.simulateReadableStream({
            chunks,
            initialDelayInMs: null,
            chunkDelayInMs: null,
          }),
        };
      },
    });
  const tools = Object.fromEntries(
    TOOLS.map((name) => [name, ai.tool({ inputSchema: schema, execute: () => 'ok' })]),
  );
  const settings = (prompt: string) => ({
    model: mockModel(),
    tools,
    prompt,
    stopWhen: ai.stepCountIs(5),
  });
  const sdk = (run?: AgentRun) => (run ? withMemory(run) : ai);
  return {
    'AI SDK generateText': (question, run) => sdk(run).generateText(settings(question)),
    'AI SDK streamText': (question, run) => sdk(run).streamText(settings(question)).consumeStream(),
  };
}

class MockChatModel extends BaseChatModel {
  _llmType() {
    return 'mock';
  }

  override bindTools() {
    return this;
  }

  async _generate(messages: { text: string }[]) {
    wasShown = messages[0]!.text.includes('<procedures>');
    const tool_calls =
      messages.length === 1 ? [{ id: 'c', name: 'tool_0', args: { id: '1' } }] : [];
    return { generations: [{ text: '', message: new AIMessage({ content: '', tool_calls }) }] };
  }
}

function langChainCall(): Call {
  const model = new MockChatModel({});
  const tools = TOOLS.map((name) => langChain.tool(() => 'ok', { name, schema }));
  const bare = langChain.createAgent({ model, tools });
  const remembering = langChain.createAgent({ model, tools, middleware: [memoryMiddleware()] });
  return (content, run) => {
    const input = { messages: [{ role: 'user', content }] };
    return (run ? withLangChainMemory(run).agent(remembering) : bare).invoke(input);
  };
}

async function time(work: () => PromiseLike<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;

/** Takes turns between the three, so that a busy spell of the machine slows them alike. */
async function measure(call: Call, memory: ReasonletMemory, agent: AgentMemory) {
  const samples = { recall: [] as number[], bare: [] as number[], remembering: [] as number[] };
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    const question = questionOf((round * 37) % CUES);
    samples.recall.push(
      await time(async () => unwrap(await memory.recall({ scope: SCOPE, question }))),
    );
    samples.bare.push(await time(() => call(question)));
    let run!: AgentRun;
    samples.remembering.push(await time(() => call(question, (run = agent.run({ scope: SCOPE })))));
    if (!wasShown) throw new Error('The model was shown no procedure.');
    if ((await run.captured).status !== 'stored') throw new Error('The run was not stored.');
  }
  const [recall, bare, remembering] = Object.values(samples).map((all) =>
    median(all.slice(WARM_UP)),
  );
  const added = remembering! - bare!;
  const ms = (value: number) => Number(value.toFixed(2));
  return {
    'recall ms': ms(recall!),
    'bare call ms': ms(bare!),
    'added ms': ms(added),
    'added / recall': ms(added / recall!),
  };
}

async function benchmark(dataSource: DataSource) {
  @Module({
    imports: [
      MnemosyneModule.forRoot({ dimensions: DIMENSIONS, dataSource, embedder: instantEmbedder() }),
      // A failed run teaches no cue, so the scope keeps its size.
      AgentMemoryModule.register({ success: () => false }),
    ],
  })
  class BenchModule {}

  const app = await NestFactory.createApplicationContext(BenchModule, {
    logger: ['warn', 'error'],
  });
  try {
    unwrap(await app.get(MnemosyneMigrator).migrate());
    await fill(app.get(ReasonletMemory), dataSource);
    const results: Record<string, object> = {};
    for (const [name, call] of Object.entries({
      ...aiSdkCalls(),
      'LangChain invoke': langChainCall(),
    })) {
      results[name] = await measure(call, app.get(ReasonletMemory), app.get(AgentMemory));
    }
    return results;
  } finally {
    await app.close();
  }
}

const url = process.env.DATABASE_URL;
if (!url) throw new Error('Set DATABASE_URL to a PostgreSQL server with pgvector.');
const connect = (to: string) => new DataSource({ type: 'postgres', url: to }).initialize();
const name = `mnemosyne_bench_${randomUUID().replaceAll('-', '')}`;
const server = await connect(url);
await server.query(`CREATE DATABASE ${name}`);
try {
  const dataSource = await connect(Object.assign(new URL(url), { pathname: `/${name}` }).href);
  const results = await benchmark(dataSource).finally(() => dataSource.destroy());
  console.log(`Medians of ${ROUNDS} calls, in a scope of ${CUES} cues of ${DIMENSIONS} dimensions`);
  console.table(results);
} finally {
  await server.query(`DROP DATABASE ${name} WITH (FORCE)`);
  await server.destroy();
}
