import { randomUUID } from 'node:crypto';
import type { Provenance } from '../../model/execution.js';
import type { Draw } from '../../model/run-record.js';
import type { CaptureOptions, KnownVectors } from '../../store/call-options.js';
import type { AgentContext } from '../agent.context.js';
import { codeOf } from '../agent.monitor.js';
import type { CaptureReport } from '../agent.types.js';
import type { TurnRecord } from '../holdout/to-record.js';
import type { Outline } from '../steps/outline.js';
import { withoutText } from '../steps/tool-errors.js';
import { keepRenewing } from './lease.js';
import { hasSteps, outlineOf, requestOf } from './run-state.js';
import type { StoredTurn } from './run-state.js';
import type { Change, Snapshot } from './saved-run.js';
import type { Task } from './task.js';
import { withVectors } from './turn-vectors.js';

/** What the user has said, without secrets. */
export interface Words {
  /** The messages before the latest one. */
  earlier: string[];
  latest: string[];
  /** The host's own request. */
  question?: string;
}

type Result = TurnRecord & Pick<StoredTurn, 'offered' | 'errors' | 'wasInterrupted'>;

/** One call of an agent within a task. It is saved as it begins, so that any replica waits for it. */
export class TaskTurn {
  /** Settles when the turn has been saved as running, or that has failed. */
  readonly opened: Promise<void>;
  /** Settles when the task knows of the turn. One that began in an outage is saved only as it ends. */
  readonly saved: Promise<void>;
  /** Settles when the turn has left the task all that it will. */
  readonly closed: Promise<void>;
  /** The task's request with this turn's words, or without the earlier turns' in an outage. */
  readonly request: Promise<string | undefined>;
  /** Those of the task's earlier turns, or none in an outage. */
  readonly earlierSteps: Promise<Outline>;
  /** Whether the task's draw keeps learned advice from this turn. */
  readonly isWithheld: Promise<boolean>;

  private readonly id = randomUUID();
  private readonly beganAt = Date.now();
  private markClosed!: () => void;
  private stopRenewing: (() => void) | undefined;
  private screened: Pick<StoredTurn, 'messages' | 'question'> | undefined;
  private executionId: string | undefined;
  /** The task's subject, once a read has shown one. An anonymous turn is theirs, also once they are erased. */
  private owner: string | undefined;
  private isLate = false;
  private savedDraw: Draw | undefined;

  constructor(
    private readonly context: AgentContext,
    readonly task: Task,
    private readonly provenance: Provenance,
    private readonly words: Words,
    private readonly startedAt: number,
    /** Counts only if this turn starts the task. */
    private readonly draw: Draw,
  ) {
    const options = { signal: context.queue.signal, manager: null };
    const found = this.read(options);
    this.request = found.then(
      (snapshot) => this.requestIn(snapshot),
      () => this.requestIn(),
    );
    this.earlierSteps = found.then(
      ({ state }) => outlineOf(state?.turns ?? []),
      () => [],
    );
    const opening = found.then((snapshot) => this.open(snapshot, options));
    // `close` saves what could not be saved here, and reports its own failure.
    this.opened = opening.catch(() => undefined);
    this.saved = opening.catch(() => this.closed);
    this.isWithheld = found.then(
      async (snapshot) => (await this.settledDraw(snapshot)).group === 'without',
      // With the task's group unknown, silence is right for both.
      () => draw.holdout > 0,
    );
    this.closed = new Promise((resolve) => (this.markClosed = resolve));
    context.runningTurns.add(this);
  }

  /** Adds the turn's steps to the task. */
  close(result: Result, vectors: KnownVectors): Promise<CaptureReport> {
    const { lostTurns } = this.context;
    const noteLoss = () => {
      if (this.isLate || !hasSteps(result)) return;
      const { task, startedAt, executionId } = this;
      const provenance = { ...this.provenance, subjectId: this.owner ?? this.provenance.subjectId };
      const turn = { provenance, executionId, startedAt };
      lostTurns.add(task.id, (options) => task.withdraw(turn, options));
    };
    return this.finally(async (job) => {
      if (this.isLate) return { status: 'skipped', reason: 'task_finished' };
      const snapshot = await job.write((options) => this.read(options));
      await job.retry((options) => this.screen(snapshot, options));
      const { seen, savedAs } = await job.write((options) =>
        this.save((run) => this.withTurn(run, result, vectors), options, snapshot),
      );
      if (savedAs) return { status: 'appended', executionId: savedAs };
      if (seen.status === 'missing') return { status: 'skipped', reason: 'no_such_task' };

      // Another replica may have finished the task without knowing of this turn.
      noteLoss();
      await job.write((options) => lostTurns.report(this.task.id, options));
      return { status: 'skipped', reason: 'task_finished' };
    }, noteLoss);
  }

  /** Takes the turn's words out of the task, and a first turn whole. True if that deleted the task. */
  async withdraw(outline: Outline): Promise<boolean> {
    let wasOnlyTurn = false;
    await this.finally(async (job) => {
      const { seen } = await job.write((options) =>
        this.task.update((run) => this.withoutTurn(run, outline), options),
      );
      wasOnlyTurn = seen.state?.turns.every(({ id }) => id === this.id) ?? false;
      this.executionId = undefined;
      return { status: 'skipped', reason: 'aborted' };
    });
    return wasOnlyTurn;
  }

  private finally(
    capture: Parameters<AgentContext['queue']['add']>[0],
    onDropped?: () => void,
  ): Promise<CaptureReport> {
    const { queue, runningTurns } = this.context;
    const report = queue.add((job) => this.opened.then(() => capture(job)));
    void Promise.all([report, this.opened]).then(([{ status }]) => {
      if (status === 'dropped') onDropped?.();
      this.stopRenewing?.();
      runningTurns.delete(this);
      this.markClosed();
    });
    return report;
  }

  private async read(options: CaptureOptions): Promise<Snapshot> {
    const snapshot = await this.task.read(options);
    this.owner ??= snapshot.execution?.provenance.subjectId;
    return snapshot;
  }

  private async open(snapshot: Snapshot, options: CaptureOptions): Promise<void> {
    const { leaseMs } = this.context.settings.queue;
    const run = (seen: Snapshot) => this.withTurn(seen, { runsUntil: seen.now + leaseMs });
    if (snapshot.status !== 'finished') await this.screen(snapshot, options);
    const { seen, savedAs } = await this.save(run, options, snapshot);
    this.savedDraw = this.drawIn(seen);
    this.isLate = savedAs === undefined;
    if (this.isLate) return;

    this.stopRenewing = keepRenewing(this.context, () =>
      this.save((seen) => (this.isAwaitedIn(seen) ? run(seen) : undefined), options),
    );
  }

  private async save(
    change: (snapshot: Snapshot) => Change | undefined,
    options: CaptureOptions,
    known?: Snapshot,
  ) {
    const outcome = await this.task.update(
      change,
      { ...options, startedAt: this.startedAt },
      known,
    );
    this.executionId ??= outcome.savedAs;
    return outcome;
  }

  private isAwaitedIn({ state }: Snapshot): boolean {
    return (
      state?.turns.some(({ id, runsUntil }) => id === this.id && runsUntil !== undefined) ?? false
    );
  }

  /** A task that release 0.1.0 began has had advice, so it is under no holdout. */
  private drawIn({ state }: Snapshot): Draw {
    return state ? (state.draw ?? { ...this.draw, group: 'withMemory', holdout: 0 }) : this.draw;
  }

  /** A replica with another `holdout` may be starting the same task, and the first write wins. */
  private async settledDraw(snapshot: Snapshot): Promise<Draw> {
    if (!snapshot.state && this.draw.holdout > 0) await this.opened;
    return this.savedDraw ?? this.drawIn(snapshot);
  }

  /** The task holds the earlier messages already, unless this is its first turn. */
  private ownWords({ state }: Partial<Snapshot>) {
    const { earlier, latest, question } = this.words;
    if (question !== undefined) return { question };
    const isFirst = !state?.turns.some(({ id }) => id !== this.id);
    return { messages: isFirst ? [...earlier, ...latest] : latest };
  }

  private requestIn(snapshot: Partial<Snapshot> = {}): string | undefined {
    const turns = snapshot.state?.turns ?? [];
    const unsaved = this.isGuestOf(snapshot) ? [{ messages: this.words.earlier }] : [];
    return requestOf([...turns, ...unsaved, this.ownWords(snapshot)]);
  }

  /** Asks the host's guard once. If it refuses, the task lacks a turn and must teach nothing. */
  private async screen(snapshot: Snapshot, options: CaptureOptions): Promise<void> {
    if (this.screened) return;
    const { pipeline, runs } = this.context;
    const { scope } = this.task.ref;
    const screen = async (question: string) =>
      (await pipeline.screen({ scope, provenance: this.provenance, question }, options)).question!;
    const { latest } = this.words;
    const { question, messages: all = [] } = this.ownWords(snapshot);
    const mayBeErased =
      all.length > latest.length && (await runs!.wasErasedLately(scope, this.provenance, options));
    const messages = mayBeErased ? latest : all;
    try {
      this.screened =
        question === undefined
          ? { messages: await Promise.all(messages.map(screen)) }
          : { question: await screen(question) };
    } catch (error) {
      if (codeOf(error) === 'Blocked' && snapshot.status === 'open') {
        await runs!.cancel({ scope, executionId: snapshot.execution.id }, options);
      }
      throw error;
    }
  }

  /**
   * A task belongs to the first subject that a turn names, with all its anonymous turns. Nothing
   * that a second subject says is stored, so neither erase can leave the other's words behind.
   */
  private isGuestOf({ execution, state }: Partial<Snapshot>): boolean {
    const owner = execution?.provenance.subjectId;
    const { subjectId } = this.provenance;
    if (subjectId !== undefined) return owner !== undefined && owner !== subjectId;
    return state?.turns.some(({ isGuest }) => isGuest) ?? false;
  }

  private withTurn(
    snapshot: Snapshot,
    { errors: met, ...progress }: Result & Pick<StoredTurn, 'runsUntil'>,
    vectors?: KnownVectors,
  ): Change | undefined {
    const { execution, state = { turns: [] } } = snapshot;
    // The task was erased while this turn ran.
    if (this.executionId !== undefined && this.executionId !== execution?.id) return undefined;
    // Its judge may have read it already.
    if (state.ending && !this.isAwaitedIn(snapshot)) return undefined;

    const index = state.turns.findIndex(({ id }) => id === this.id);
    const isGuest = index === -1 ? this.isGuestOf(snapshot) : state.turns[index]!.isGuest;
    const errors = isGuest ? undefined : met;
    const personal = isGuest ? { isGuest } : { ...this.screened, errors: errors?.map(withoutText) };
    const turn = { id: this.id, beganAt: this.beganAt, ...personal, ...progress };
    // One that began in an outage is first saved as it ends, when later turns may be there already.
    const hasEnded = progress.runsUntil === undefined;
    const later = state.turns.findIndex(({ beganAt = 0 }) => hasEnded && beganAt > this.beganAt);
    const turns =
      index === -1
        ? state.turns.toSpliced(later === -1 ? Infinity : later, 0, turn)
        : state.turns.with(index, turn);
    const subjectId = execution?.provenance.subjectId ?? this.provenance.subjectId ?? this.owner;
    return {
      state: {
        ...state,
        turns: withVectors(turns, vectors, this.context.embeddingModel),
        draw: this.drawIn(snapshot),
      },
      provenance: { ...(execution?.provenance ?? this.provenance), subjectId },
      errors,
    };
  }

  private withoutTurn({ state }: Snapshot, outline: Outline): Change | undefined {
    const index = state?.turns.findIndex(({ id }) => id === this.id) ?? -1;
    if (!state || index === -1) return undefined;
    const { id, beganAt, isGuest } = state.turns[index]!;
    const turns =
      index > 0 && hasSteps({ outline })
        ? state.turns.with(index, { id, beganAt, isGuest, outline, wasAborted: true })
        : state.turns.toSpliced(index, 1);
    // A later turn's vector may be of a request with this turn's words in it.
    return {
      state: { ...state, turns: withVectors(turns, undefined, this.context.embeddingModel) },
    };
  }
}
