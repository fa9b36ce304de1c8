import type { ReasonletMemory } from '../../memory/reasonlet.memory.js';
import type { ReasonletExecutions } from '../../store/reasonlet.executions.js';
import type { ReasonletStore } from '../../store/reasonlet.store.js';
import type { AgentSettings } from './agent-memory.options.js';
import type { AgentMonitor } from './agent.monitor.js';
import type { CaptureQueue } from './capture.queue.js';

/** What the runs of one `AgentMemory` share. */
export interface AgentContext {
  settings: AgentSettings;
  memory: ReasonletMemory;
  store: ReasonletStore;
  executions: ReasonletExecutions;
  queue: CaptureQueue;
  /** The turns that wait in the queue, each with the key of its task. */
  queuedTurns: Map<string, string>;
  monitor: AgentMonitor;
  /** The evaluator's time-out, which also holds for the host's `success` function. */
  verdictTimeoutMs: number;
}
