import type { Embeddings } from '../memory/embeddings.js';
import type { ReasonletMemory } from '../memory/reasonlet.memory.js';
import type { Recaller } from '../memory/recaller.js';
import type { MnemosyneBinding } from '../module/mnemosyne.binding.js';
import type { CapturePipeline } from '../store/capture-pipeline.js';
import type { ReasonletStore } from '../store/reasonlet.store.js';
import type { RunStore } from '../store/run.store.js';
import type { AgentSettings } from './agent-memory.options.js';
import { AgentMonitor } from './agent.monitor.js';
import { CaptureQueue } from './capture/capture.queue.js';
import { LostTurns } from './capture/lost-turns.js';
import { RuleLearner } from './rules/rule-learner.js';
import { RecentVectors } from './turn/recent-vectors.js';

/** A turn of a task that this process has begun and not yet saved as ended. */
export interface RunningTurn {
  task: { id: string };
  saved: Promise<void>;
  closed: Promise<void>;
}

/** What the runs of one `AgentMemory` share. */
export interface AgentContext {
  settings: AgentSettings;
  memory: ReasonletMemory;
  recaller: Recaller;
  embeddings: Embeddings;
  store: ReasonletStore;
  pipeline: CapturePipeline;
  runs: RunStore;
  rules: RuleLearner;
  queue: CaptureQueue;
  runningTurns: Set<RunningTurn>;
  lostTurns: LostTurns;
  recentVectors: RecentVectors;
  monitor: AgentMonitor;
  embeddingModel: string;
  /** The evaluator's time-out, which also holds for the host's `success` function. */
  verdictTimeoutMs: number;
}

export function createAgentContext(
  settings: AgentSettings,
  mnemosyne: Pick<MnemosyneBinding, 'settings' | 'memory' | 'store' | 'services'>,
  monitor = new AgentMonitor(),
  queue = new CaptureQueue(settings.queue, monitor),
): AgentContext {
  const { embedder, evaluator, timeouts } = mnemosyne.settings;
  const { pipeline, runs } = mnemosyne.services;
  if (!embedder) throw new Error('AgentMemoryModule needs the embedder option of MnemosyneModule');
  if (settings.success === 'evaluator' && !evaluator) {
    throw new Error(
      "AgentMemoryModule has success: 'evaluator', but MnemosyneModule has no evaluator",
    );
  }
  if (settings.holdout > 0 && !runs.keepsOpenRuns) {
    throw new Error('AgentMemoryModule has a holdout, which a custom store cannot measure');
  }
  return {
    settings,
    queue,
    monitor,
    memory: mnemosyne.memory,
    recaller: mnemosyne.services.recaller,
    embeddings: mnemosyne.services.embeddings,
    store: mnemosyne.store,
    pipeline,
    runs,
    rules: new RuleLearner(runs, settings, monitor),
    runningTurns: new Set(),
    lostTurns: new LostTurns(),
    recentVectors: new RecentVectors(),
    embeddingModel: embedder.model,
    verdictTimeoutMs: timeouts.evaluatorMs,
  };
}
