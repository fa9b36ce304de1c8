import { Logger } from '@nestjs/common';
import type { DataSource } from 'typeorm';
import { checkAgentOptions } from '../agent/agent-memory.options.js';
import type { AgentMemoryOptions } from '../agent/agent-memory.options.js';
import { createAgentContext } from '../agent/agent.context.js';
import { asInputError, MnemosyneException } from '../model/result.js';
import type { MnemosyneOptions } from '../module/mnemosyne.options.js';
import { MnemosyneServices } from '../module/services.js';
import { checkOptions } from '../module/settings.js';

/** Nobody waits for an answer here, so only the time-outs of the embedder and the database apply. */
const RECALL_TIMEOUT_MS = 3_600_000;

/** The application's options, as the module that `--module` names exports them. */
export type UserOptions = Partial<MnemosyneOptions & { agent: AgentMemoryOptions }>;

export function requireEmbedder({ embedder }: UserOptions) {
  if (typeof embedder?.embed === 'function') return embedder;
  throw new MnemosyneException(
    'Validation',
    'name a module that exports the embedder with --module',
  );
}

/** The services and the agent core as the application has them, less its judge and its holdout. */
export function createAgentCore(
  { agent, ...options }: UserOptions & Pick<MnemosyneOptions, 'dimensions'>,
  dataSource: DataSource,
  signal: AbortSignal,
) {
  const settings = asInputError(() => checkOptions(options));
  const agentSettings = asInputError(() =>
    checkAgentOptions({
      ...agent,
      capture: false,
      success: undefined,
      holdout: 0,
      recall: { ...agent?.recall, automatic: true, timeoutMs: RECALL_TIMEOUT_MS },
    }),
  );
  const services = new MnemosyneServices(settings, () => dataSource);
  const { memory, store } = services;
  const context = createAgentContext(agentSettings, { settings, services, memory, store });
  signal.addEventListener('abort', () => void context.queue.close());

  // Nest would log to standard output, which is for the result.
  const warn = (message: unknown) => process.stderr.write(`warning: ${String(message)}\n`);
  Logger.overrideLogger({ log: () => undefined, warn, error: warn });
  return { context, services };
}
