import type { BaseMessage } from '@langchain/core/messages';
import type { RunnableConfig } from '@langchain/core/runnables';
import { isFromUser } from './messages.js';

interface Snapshot {
  values: { messages?: BaseMessage[] };
  /** What the graph has yet to run. */
  tasks: unknown[];
  parentConfig?: RunnableConfig;
}

export interface Checkpointed {
  checkpointer?: unknown;
  graph: { getState(config: RunnableConfig): Promise<Snapshot> };
}

/** Reads an agent's checkpoints. An agent without a checkpointer of its own has none to read. */
export class Thread {
  constructor(
    private readonly agent: Checkpointed,
    private readonly config: RunnableConfig,
  ) {}

  /** Whether the graph stopped with work left, by its latest checkpoint. */
  async isPaused(): Promise<boolean> {
    const { checkpoint_id, ...configurable } = this.config.configurable ?? {};
    return Boolean((await this.read({ configurable }))?.tasks.length);
  }

  /**
   * The messages of a paused run, or `undefined` if none waits to be resumed. If a summary has
   * replaced the user's message, it and the calls since are taken from earlier checkpoints.
   */
  async pausedMessages(): Promise<BaseMessage[] | undefined> {
    let snapshot = await this.read(this.config);
    if (!snapshot?.tasks.length) return undefined;
    const states = [snapshot.values.messages ?? []];
    while (snapshot?.parentConfig && !states[0]!.some(isFromUser)) {
      snapshot = await this.read(snapshot.parentConfig);
      states.unshift(snapshot?.values.messages ?? []);
    }
    return states.flat();
  }

  /** A checkpointer that fails also fails the agent, which reports that itself. */
  private async read(config: RunnableConfig): Promise<Snapshot | undefined> {
    if (!this.agent.checkpointer) return undefined;
    return this.agent.graph.getState(config).catch(() => undefined);
  }
}
