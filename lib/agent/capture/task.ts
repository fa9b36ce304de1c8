import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { Provenance } from '../../model/execution.js';
import { digestOf } from '../../model/json.js';
import { toStorableQuestion } from '../../privacy/redact.js';
import type { CallOptions } from '../../store/call-options.js';
import { waitFor } from '../../store/deadline.js';
import { tasksUnsupported } from '../../store/run.store.js';
import type { AgentContext } from '../agent.context.js';
import type { CaptureReport, FinishTaskInput } from '../agent.types.js';
import type { Job } from './capture.queue.js';
import { finishUnlessTurnLost, toEndedRun } from './finish-open-run.js';
import { underLease } from './lease.js';
import { handleOf, OpenRun } from './open-run.js';
import type { Snapshot } from './open-run.js';
import { reportOn } from './reports.js';
import { isRunning, judgeOf, recordOfTask } from './run-state.js';
import type { StoredEnding } from './run-state.js';

const LONGEST_POLL_MS = 1_000;

/** Several turns of a conversation, kept as one execution in progress. */
export class Task extends OpenRun {
  /** Tells the tasks of one `AgentMemory` apart. */
  readonly id: string;

  constructor(context: AgentContext, scope: string, key: string) {
    const { source } = context.settings;
    // Release 0.1.0 put the scope into the key, so a copy in another scope could not be found.
    const keyWithScope = digestOf(['task', scope, source, key]);
    super(context, { scope, keys: [digestOf(['task', source, key]), keyWithScope] });
    this.id = keyWithScope;
  }

  /** Captures the turns as one run. Repeating it gives the same execution and counts nothing. */
  async finish(job: Job, { outcome, answer }: FinishTaskInput): Promise<CaptureReport> {
    const { context } = this;
    if (!context.runs.keepsOpenRuns) throw tasksUnsupported();
    const localTurns = [...context.runningTurns].filter(({ task }) => task.id === this.id);
    const waitForLocal = (stage: 'saved' | 'closed') =>
      waitFor(
        Promise.all(localTurns.map((turn) => turn[stage])),
        { signal: job.signal, timeoutMs: Infinity },
        'turn',
      );

    await waitForLocal('saved');
    await job.write((options) => context.lostTurns.report(this.id, options));
    const found = await job.write((options) => this.read(options));
    if (found.status !== 'open') return reportOn(found);

    const ending: StoredEnding = {
      id: randomUUID(),
      at: Date.now(),
      outcome,
      judge: judgeOf(context.settings),
    };
    if (!outcome) ending.answer = await this.screenAnswer(job, found, answer);
    const { seen, savedAs } = await this.claimEnding(job, ending);
    if (!savedAs || seen.status !== 'open') return this.awaitOtherReplica(job, seen);
    job.markSaved();
    if (!seen.state.ending) context.monitor.runEnded(recordOfTask(seen.state));

    const { scope } = this.ref;
    return underLease(context, { ...handleOf(scope, seen), ending }, async () => {
      await waitForLocal('closed');
      const last = await this.awaitTurns(job);
      if (last.status !== 'open') return reportOn(last);
      // An outcome may have replaced this call's ending meanwhile.
      const run = toEndedRun(context, scope, last, last.state.ending ?? ending);
      return finishUnlessTurnLost(context, job, run);
    });
  }

  /** Keeps a task that has lost a turn from teaching. `executionId` is given if that turn saw it. */
  async withdraw(
    turn: { provenance: Provenance; executionId: string | undefined; startedAt: number },
    options: CallOptions,
  ): Promise<void> {
    const { startedAt } = turn;
    const found = await this.read(options);
    // By the server's clock, and early by as long as its answer took to arrive.
    const since = new Date(found.now - (performance.now() - startedAt));

    // If no turn has started the task, this takes its key, or later turns would start it afresh.
    const start = { state: { turns: [{ id: randomUUID() }] }, provenance: turn.provenance };
    const startIfMissing = ({ status }: Snapshot) => (status === 'missing' ? start : undefined);
    const executionId =
      turn.executionId ??
      (await this.update(startIfMissing, { ...options, startedAt }, found).then(
        ({ seen, savedAs }) => savedAs ?? seen.execution?.id,
      ));
    if (!executionId) return;
    const ref = { scope: this.ref.scope, executionId };
    await this.context.runs.cancel(ref, options);
    await this.context.runs.unlearn({ ...ref, since }, options);
  }

  private async screenAnswer(job: Job, { execution }: Snapshot, answer: string | undefined) {
    if (answer === undefined) return undefined;
    const { pipeline, settings } = this.context;
    const capture = {
      scope: this.ref.scope,
      provenance: execution!.provenance,
      answer: toStorableQuestion(answer, settings.guard),
    };
    return (await job.retry((options) => pipeline.screen(capture, options))).answer;
  }

  /** The first ending counts, but an outcome replaces the wait for a judge. */
  private claimEnding(job: Job, ending: StoredEnding) {
    const { leaseMs: dueInMs } = this.context.settings.queue;
    return job.write((options) =>
      this.update(({ state }) => {
        const earlier = state?.ending;
        const isFree = !earlier || earlier.id === ending.id || (ending.outcome && !earlier.outcome);
        return state && isFree ? { state: { ...state, ending }, dueInMs } : undefined;
      }, options),
    );
  }

  /** Gives the task once no turn of it runs on any replica. A lost turn's lease runs out. */
  private awaitTurns(job: Job): Promise<Snapshot> {
    return this.poll(job, ({ state, now }) => !state?.turns.some((turn) => isRunning(turn, now)));
  }

  /** Another call is finishing the task. This one waits for as long as a verdict may take. */
  private async awaitOtherReplica(job: Job, seen: Snapshot): Promise<CaptureReport> {
    if (seen.status !== 'open') return reportOn(seen);
    job.markSaved();
    await this.awaitTurns(job);
    const deadline = performance.now() + this.context.verdictTimeoutMs;
    return reportOn(
      await this.poll(job, (run) => !run.state?.ending || performance.now() > deadline),
    );
  }

  private async poll(job: Job, isDone: (snapshot: Snapshot) => boolean): Promise<Snapshot> {
    for (let delayMs = 10; ; delayMs = Math.min(2 * delayMs, LONGEST_POLL_MS)) {
      const snapshot = await job.write((options) => this.read(options));
      if (isDone(snapshot)) return snapshot;
      await setTimeout(delayMs, undefined, { signal: job.signal });
    }
  }
}
