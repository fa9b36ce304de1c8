import { randomUUID } from 'node:crypto';
import { Agent } from '@mastra/core/agent';
import { createTool } from '@mastra/core/tools';
import { Memory } from '@mastra/memory';
import { PgVector, PostgresStore } from '@mastra/pg';
import { MockEmbeddingModelV3 } from 'ai/test';
import { createDatabase } from '../support/database.js';
import { answeredTurns } from '../support/recordings.js';
import type { Recording } from '../support/recordings.js';
import { schemaOf } from './agent.js';
import type { Memories, Say } from './agent.js';
import { aiSdkModel } from './mocks.js';
import { MOST_STEPS, SYSTEM } from './stage.js';
import type { Stage } from './stage.js';

const resourceId = 'bench';

/** A thread for each conversation, with semantic recall over all threads, as in Mastra's guide. */
export async function mastraMemory(stage: Stage, earlier: Recording[]): Promise<Memories> {
  const database = await createDatabase();
  const connection = { id: 'bench', connectionString: database.url };
  const [storage, vector] = [new PostgresStore(connection), new PgVector(connection)];
  const memory = new Memory({
    storage,
    vector,
    embedder: new MockEmbeddingModelV3({
      maxEmbeddingsPerCall: 2_048,
      doEmbed: async ({ values }) => ({ embeddings: await stage.embed(values), warnings: [] }),
    }),
    options: {
      // Every other agent has its whole conversation too.
      lastMessages: 1_000,
      semanticRecall: {
        topK: 3,
        messageRange: 2,
        scope: 'resource',
        indexConfig: { type: 'hnsw', metric: 'dotproduct' },
      },
    },
  });
  for (const recording of earlier) await saveThread(memory, recording);
  await database.pool.query('VACUUM ANALYZE');

  const tools = Object.entries(stage.file.tools).map(([tool, names]) =>
    createTool({
      id: tool,
      description: tool,
      inputSchema: schemaOf(names),
      execute: (input, { agent }) => stage.execute(agent!.toolCallId, { tool, input }),
    }),
  );
  const settings = {
    id: 'bench',
    name: 'Bench',
    instructions: SYSTEM,
    model: aiSdkModel(stage.respond),
    tools: Object.fromEntries(tools.map((tool) => [tool.id, tool])),
    defaultOptions: { maxSteps: MOST_STEPS },
  };
  const [plain, remembering] = [new Agent(settings), new Agent({ ...settings, memory })];

  function openBare(): Say {
    const messages: Extract<Parameters<Agent['generate']>[0], unknown[]>[number][] = [];
    return async (content) => {
      messages.push({ role: 'user', content });
      const { response, text } = await plain.generate([...messages]);
      messages.push(...response.messages!);
      return text;
    };
  }

  function open(): Say {
    const options = { memory: { resource: resourceId, thread: randomUUID() } };
    return async (content) => (await remembering.generate(content, options)).text;
  }

  const recalled = '<remembered_from_other_conversation>';
  return {
    agents: [{ name: "Mastra's memory", recalled, bare: { name: 'Mastra', open: openBare }, open }],
    async close() {
      await vector.disconnect();
      await storage.close();
      await database.drop();
    },
  };
}

async function saveThread(memory: Memory, recording: Recording): Promise<void> {
  const { id: threadId, createdAt } = await memory.createThread({ resourceId });
  const texts = answeredTurns(recording).flatMap(({ question, answer }) => [question, answer]);
  const messages = texts.map((text, index) => ({
    id: randomUUID(),
    role: index % 2 === 0 ? ('user' as const) : ('assistant' as const),
    threadId,
    resourceId,
    createdAt: new Date(createdAt.getTime() + index),
    content: { format: 2 as const, parts: [{ type: 'text' as const, text }] },
  }));
  await memory.saveMessages({ messages });
}
