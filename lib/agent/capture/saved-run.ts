import { randomUUID } from 'node:crypto';
import type { Execution, Provenance } from '../../model/execution.js';
import type { ToolError } from '../../model/lesson.js';
import type { AgentRunRef, AgentRunStore } from '../../postgres/agent-run.store.js';
import type { CallOptions, CaptureOptions } from '../../store/call-options.js';
import type { AgentContext } from '../agent.context.js';
import { fromInputLog, recordOfTask, requestOf } from './run-state.js';
import type { RunState } from './run-state.js';

export type Snapshot = { now: number } & (
  | { status: 'missing'; execution?: undefined; state?: undefined }
  /** A prune may have taken its execution since. */
  | { status: 'finished'; execution?: Execution; state?: undefined }
  | { status: 'open'; execution: Execution; state: RunState; revision: string; isTask: boolean }
);

export interface Change {
  /** With no turn left in it, the run is deleted. */
  state: RunState;
  /** Required for a new run. Of a saved one, only the subject can change. */
  provenance?: Provenance;
  /** Takes the lease on its verdict. */
  leaseMs?: number;
  /** What a turn met, to be counted towards lessons. */
  errors?: ToolError[];
}

/** An agent's run in the database, which several replicas may change at once. */
export class SavedRun {
  private readonly runs: AgentRunStore;

  constructor(
    protected readonly context: AgentContext,
    readonly ref: AgentRunRef,
  ) {
    this.runs = context.runs!;
  }

  async read(options: CallOptions): Promise<Snapshot> {
    const { now, wasPruned, run } = await this.runs.read(this.ref, options);
    if (!run) return { now, status: wasPruned ? 'finished' : 'missing' };
    const { execution, question, revision, isTask } = run;
    if (execution.status !== 'active') return { now, status: 'finished', execution };
    const ref = { scope: this.ref.scope, executionId: execution.id };
    const state =
      (run.state as RunState | null) ??
      fromInputLog(question, await this.runs.inputs(ref, options));
    return { now, status: 'open', execution, state, revision: revision!, isTask };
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
    for (let seen = known ?? (await this.read(options)); ; seen = await this.read(options)) {
      const next = seen.status === 'finished' ? undefined : change(seen);
      if (!next) return { seen };
      const { state, provenance = seen.execution!.provenance, leaseMs, errors } = next;
      const { scope, keys } = this.ref;
      const executionId = seen.execution?.id ?? randomUUID();
      const row = {
        scope,
        executionId,
        revision: seen.status === 'open' ? seen.revision : undefined,
      };
      if (state.turns.length === 0) {
        if (await this.runs.discard(row, options)) return { seen };
        continue;
      }
      const saved = {
        ...row,
        key: keys?.[0],
        provenance,
        state,
        leaseMs,
        errors,
        record: recordOfTask(state),
      };
      if (await this.runs.save({ ...saved, question: requestOf(state.turns) }, options)) {
        return { seen, savedAs: executionId };
      }
    }
  }
}
