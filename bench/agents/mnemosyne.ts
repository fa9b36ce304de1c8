import { DataSource } from 'typeorm';
import { createAgentCore } from '../../lib/logs/agent-core.js';
import { LogLearner } from '../../lib/logs/log-learner.js';
import { EMBEDDER_BATCH_SIZE } from '../../lib/model/embedder-input.js';
import { seemsReadOnly } from '../../lib/rules/prefetch/read-only.js';
import { startAgentApp } from '../support/agent-app.js';
import { FOLDS } from '../support/recordings.js';
import type { Recording } from '../support/recordings.js';
import { DIMENSIONS } from '../support/timed-embedder.js';
import type { Memories } from './agent.js';
import { aiSdkChats } from './ai-sdk.js';
import { langChainChats } from './langchain.js';
import type { Stage } from './stage.js';

const scopeOf = (fold: number) => `fold-${fold}`;

/**
 * Each fold has a scope that has learned the other folds, as the command `learn` does it. A
 * conversation is a task, which saves each turn. It is never finished, so it teaches no rule.
 */
export async function mnemosyneMemory(stage: Stage): Promise<Memories> {
  const { conversations, tools } = stage.file;
  const embedder = { model: 'minilm', embed: stage.embed };
  const prefetch = Object.keys(tools).filter(seemsReadOnly);
  const app = await startAgentApp(embedder, true, [], { prefetch, checks: true });
  const { agentMemory: memory, database } = app;

  const dataSource = await new DataSource({ type: 'postgres', url: database.url }).initialize();
  const options = { dimensions: DIMENSIONS, embedder };
  const { context } = createAgentCore(options, dataSource, new AbortController().signal);
  const learner = new LogLearner(context, { batchSize: EMBEDDER_BATCH_SIZE, inOrder: true });
  await learner.learn(
    Array.from({ length: FOLDS }, (_, fold) =>
      conversations
        .filter((each) => each.fold !== fold)
        .map((each) => ({ ...each, tools, scope: scopeOf(fold) })),
    ).flat(),
  );
  await learner.learnRules();
  await dataSource.destroy();
  await database.pool.query('VACUUM ANALYZE');

  const frameworks = { 'AI SDK': aiSdkChats(stage), LangChain: langChainChats(stage) };
  const agents = Object.entries(frameworks).map(([framework, open]) => ({
    name: `Mnemosyne, ${framework}`,
    recalled: '<memory>',
    bare: { name: framework, open: () => open() },
    open: ({ fold, key, subjectId }: Recording) =>
      open(() => memory.run({ scope: scopeOf(fold), task: `${framework} ${key}`, subjectId })),
    async settled() {
      await memory.settled();
      const { dropped, skippedRecalls } = memory.stats;
      if (dropped + skippedRecalls > 0)
        throw new Error('Mnemosyne left out a recall or a capture.');
    },
  }));
  return { agents, close: app.close };
}
