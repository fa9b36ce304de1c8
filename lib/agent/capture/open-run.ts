import { randomUUID } from 'node:crypto';
import type { Provenance } from '../../model/execution.js';
import type { ToolError } from '../../model/lesson.js';
import type { CallOptions, CaptureOptions } from '../../store/call-options.js';
import type { RunRef, RunSnapshot } from '../../store/run.store.js';
import type { AgentContext } from '../agent.context.js';
import type { RunHandle } from './ended-run.js';
import { recordOfTask, requestOf } from './run-state.js';
import type { RunState } from './run-state.js';

export type Snapshot = RunSnapshot<RunState>;
export type OpenSnapshot = Extract<Snapshot, { status: 'open' }>;

export interface Change {
  /** With no turn left in it, the run is deleted. */
  state: RunState;
  /** Required for a new run. Of a saved one, only the subject can change. */
  provenance?: Provenance;
  /** For a new run. Default: a random one. */
  executionId?: string;
  /** When any replica may take the run over. */
  dueInMs?: number;
  /** What a turn met, to be counted towards lessons. */
  errors?: ToolError[];
}

/** A run in the store that has not been finished, which several replicas may change at once. */
export class OpenRun {
  constructor(
    protected readonly context: AgentContext,
    readonly ref: RunRef,
  ) {}

  read(options: CallOptions): Promise<Snapshot> {
    return this.context.runs.read(this.ref, options) as Promise<Snapshot>;
  }

  /**
   * Applies `change`, and calls it again if someone else wrote first. With `undefined` it leaves the
   * run as it is. Gives what `change` last saw, and the id of the run if it was saved.
   */
  async update(
    change: (snapshot: Snapshot) => Change | undefined,
    options: CaptureOptions,
    known?: Snapshot,
  ): Promise<{ seen: Snapshot; savedAs?: string }> {
    const { runs } = this.context;
    const { scope, keys } = this.ref;
    for (let seen = known ?? (await this.read(options)); ; seen = await this.read(options)) {
      const next = seen.status === 'finished' ? undefined : change(seen);
      if (!next) return { seen };
      const { state, provenance = seen.execution!.provenance } = next;
      const executionId = seen.execution?.id ?? next.executionId ?? randomUUID();
      const revision = seen.status === 'open' ? seen.revision : undefined;
      if (state.turns.length === 0) {
        if (await runs.discard({ scope, executionId, revision }, options)) return { seen };
        continue;
      }
      const derived = { question: requestOf(state.turns), record: recordOfTask(state) };
      const run = { ...next, ...derived, scope, executionId, revision, provenance, key: keys?.[0] };
      if (await runs.save(run, options)) return { seen, savedAs: executionId };
    }
  }
}

export function handleOf(scope: string, snapshot: OpenSnapshot): RunHandle {
  const { execution, state, revision, isTask } = snapshot;
  const { id: executionId, provenance } = execution;
  return { scope, executionId, provenance, draw: state.draw, saved: { revision, isTask } };
}
