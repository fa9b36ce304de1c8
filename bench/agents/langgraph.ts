import { randomUUID } from 'node:crypto';
import { PostgresStore } from '@langchain/langgraph-checkpoint-postgres/store';
import { dynamicSystemPromptMiddleware } from 'langchain';
import { createDatabase } from '../support/database.js';
import { answeredTurns } from '../support/recordings.js';
import type { Recording } from '../support/recordings.js';
import { DIMENSIONS } from '../support/timed-embedder.js';
import type { Memories } from './agent.js';
import { langChainChats } from './langchain.js';
import type { Stage } from './stage.js';

const NAMESPACE = ['memories', 'bench'];
const recalled = 'Earlier: ';

/** A semantic `search` before each turn and a `put` after it, as in LangGraph's guide to memory. */
export async function langGraphMemory(stage: Stage, earlier: Recording[]): Promise<Memories> {
  const database = await createDatabase();
  const store = PostgresStore.fromConnString(database.url, {
    index: { dims: DIMENSIONS, embed: stage.embed, fields: ['question'] },
  });
  await store.setup();
  const save = (question: string) => store.put(NAMESPACE, randomUUID(), { question });
  for (const { question } of earlier.flatMap(answeredTurns)) await save(question);
  await database.pool.query('VACUUM ANALYZE');

  let memories = '';
  const openBare = langChainChats(stage);
  const openReminded = langChainChats(stage, [dynamicSystemPromptMiddleware(() => memories)]);
  function open() {
    const say = openReminded();
    return async (query: string) => {
      const found = await store.search(NAMESPACE, { query, limit: 3 });
      memories = found.map(({ value }) => `\n${recalled}${value.question}`).join('');
      const answer = await say(query);
      await save(query);
      return answer;
    };
  }

  const bare = { name: 'LangChain', open: () => openBare() };
  return {
    agents: [{ name: "LangGraph's store", recalled, bare, open }],
    async close() {
      await store.stop();
      await database.drop();
    },
  };
}
