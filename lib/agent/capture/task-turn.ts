import type { Draw } from '../../model/run-record.js';
import type { Conversation } from '../../rules/observe.js';
import type { CaptureOptions, KnownVectors } from '../../store/call-options.js';
import type { AgentContext } from '../agent.context.js';
import { codeOf } from '../agent.monitor.js';
import type { CaptureReport } from '../agent.types.js';
import type { TurnRecord } from '../holdout/to-record.js';
import type { Outline } from '../steps/outline.js';
import type { Words } from '../turn/words.js';
import type { Job } from './capture.queue.js';
import type { RunHandle } from './ended-run.js';
import { guarded, withoutErased, withoutErasedHistory } from './gate.js';
import { keepLease } from './lease.js';
import type { Change, Snapshot } from './open-run.js';
import { skipped, withErasedTurns } from './reports.js';
import { hasSteps, outlineOf, requestOf, withoutErrorTexts } from './run-state.js';
import type { StoredTurn } from './run-state.js';
import type { Task } from './task.js';
import { vectorsIn, withVectors } from './turn-vectors.js';

type Result = TurnRecord & Pick<StoredTurn, 'offered' | 'errors' | 'wasInterrupted' | 'facts'>;

/** One call of an agent within a task. It is saved as it begins, so that any replica waits for it. */
export class TaskTurn {
  /** Settles when the turn has been saved as running, or that has failed. */
  readonly opened: Promise<void>;
  /** Settles when the task knows of the turn. One that began in an outage is saved only as it ends. */
  readonly saved: Promise<void>;
  /** Settles when the turn has made its last write to the task. */
  readonly closed: Promise<void>;
  /** The task's request with this turn's words, or without the earlier turns' in an outage. */
  readonly request: Promise<string | undefined>;
  /** Those of the task's earlier turns, or none in an outage. */
  readonly earlierSteps: Promise<Outline>;
  /** Whether the task's draw keeps learned advice from this turn. */
  readonly isWithheld: Promise<boolean>;

  /** The vectors of the task's earlier requests, which this turn need not embed again. */
  readonly knownVectors: Promise<KnownVectors>;

  private readonly id: string;
  private readonly beganAt = Date.now();
  private markClosed!: () => void;
  private stopRenewing: (() => void) | undefined;
  private screened: Pick<StoredTurn, 'messages' | 'question'> | undefined;
  private erasedTurns: number | undefined;
  /** Anonymous turns from before the erase of the subject whom this turn names. */
  private erasedIds = new Set<string>();
  private executionId: string | undefined;
  /** The task's subject, once a read has shown one. An anonymous turn is theirs, also once they are erased. */
  private owner: string | undefined;
  private isLate = false;
  private savedDraw: Draw | undefined;

  constructor(
    private readonly context: AgentContext,
    readonly task: Task,
    /** The id and the draw are used only if this turn creates the task. */
    private readonly run: RunHandle & { draw: Draw; startedAt: number },
    private readonly words: Words,
  ) {
    this.id = run.executionId;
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
    this.knownVectors = found.then(
      ({ state }) => vectorsIn(state?.turns ?? [], context.embeddingModel),
      () => new Map(),
    );
    const opening = found.then((snapshot) => this.open(snapshot, options));
    // `close` saves what could not be saved here, and reports its own failure.
    this.opened = opening.catch(() => undefined);
    this.saved = opening.catch(() => this.closed);
    this.isWithheld = found.then(
      async (snapshot) => (await this.settledDraw(snapshot)).group === 'without',
      // The task's holdout group is unknown, so learned advice is withheld.
      () => run.draw.holdout > 0,
    );
    this.closed = new Promise((resolve) => (this.markClosed = resolve));
    context.runningTurns.add(this);
  }

  /** Adds the turn's steps to the task, after the capture that had given the turn up, if any. */
  close(
    { conversation, ...result }: Result & { conversation?: () => Promise<Conversation> },
    vectors: KnownVectors,
    givenUp?: Promise<unknown>,
  ): Promise<CaptureReport> {
    const { lostTurns } = this.context;
    const noteLoss = () => {
      if (this.isLate || !hasSteps(result)) return;
      const { task, executionId } = this;
      const provenance = {
        ...this.run.provenance,
        subjectId: this.owner ?? this.run.provenance.subjectId,
      };
      const turn = { provenance, executionId, startedAt: this.run.startedAt };
      lostTurns.add(task.id, (options) => task.withdraw(turn, options));
    };
    return this.finally(async (job) => {
      await givenUp;
      if (this.isLate) return skipped('task_finished');
      const snapshot = await job.write((options) => this.read(options));
      await job.retry((options) => this.screen(snapshot, options));
      const whole = await conversation?.();
      const facts =
        whole &&
        (await job.write((options) => this.context.rules.observe(this.run.scope, whole, options)));
      const { seen, savedAs } = await job.write((options) =>
        this.save((run) => this.withTurn(run, { ...result, facts }, vectors), options, snapshot),
      );
      if (savedAs)
        return withErasedTurns({ status: 'appended', executionId: savedAs }, this.erasedTurns);
      if (seen.status === 'missing') return skipped('no_such_task');

      // Another replica may have finished the task without knowing of this turn.
      noteLoss();
      await job.write((options) => lostTurns.report(this.task.id, options));
      return skipped('task_finished');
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
      return skipped('aborted');
    });
    return wasOnlyTurn;
  }

  private finally(
    capture: (job: Job) => Promise<CaptureReport>,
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
    if (savedAs === undefined) return;
    const { scope } = this.run;
    this.stopRenewing = keepLease(this.context, { scope, executionId: savedAs, turnId: this.id });
  }

  private async save(
    change: (snapshot: Snapshot) => Change | undefined,
    options: CaptureOptions,
    known?: Snapshot,
  ) {
    const outcome = await this.task.update(
      change,
      { ...options, startedAt: this.run.startedAt },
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
    return state
      ? (state.draw ?? { ...this.run.draw, group: 'withMemory', holdout: 0 })
      : this.run.draw;
  }

  /** A replica with another `holdout` may be starting the same task, and the first write wins. */
  private async settledDraw(snapshot: Snapshot): Promise<Draw> {
    if (!snapshot.state && this.run.draw.holdout > 0) await this.opened;
    return this.savedDraw ?? this.drawIn(snapshot);
  }

  /** The task holds the earlier messages already, unless this is its first turn. */
  private ownWords({ state }: Partial<Snapshot>): Words {
    const isFirst = !state?.turns.some(({ id }) => id !== this.id);
    return isFirst ? this.words : { ...this.words, history: [], earlier: [] };
  }

  private requestIn(snapshot: Partial<Snapshot> = {}): string | undefined {
    const turns = snapshot.state?.turns ?? [];
    const unsaved = this.isGuestOf(snapshot) ? [{ messages: this.words.earlier }] : [];
    return requestOf([...turns, ...unsaved, toStored(this.ownWords(snapshot))]);
  }

  /** Takes the words through the gate, once. If the guard refuses, the task must teach nothing. */
  private async screen(snapshot: Snapshot, options: CaptureOptions): Promise<void> {
    if (this.screened) return;
    const { context, run } = this;
    this.erasedIds = await this.findErasedTurns(snapshot, options);
    const owner = {
      ...run,
      provenance: { ...run.provenance, subjectId: this.owner ?? run.provenance.subjectId },
    };
    const words = await withoutErasedHistory(context, owner, this.ownWords(snapshot), options);
    const { question, messages = [] } = toStored(words);
    const screen = (text: string) => guarded(context, run, text, options);
    this.erasedTurns = words.erasedTurns;
    try {
      this.screened =
        question === undefined
          ? { messages: await Promise.all(messages.map(screen)) }
          : { question: await screen(question) };
    } catch (error) {
      if (codeOf(error) === 'Blocked' && snapshot.status === 'open') {
        await context.runs.cancel(
          { scope: run.scope, executionId: snapshot.execution.id },
          options,
        );
      }
      throw error;
    }
  }

  /** The first turn holds the history too, and the host's `question` has no date either. */
  private async findErasedTurns({ execution, state }: Snapshot, options: CaptureOptions) {
    const anonymous = execution?.provenance.subjectId === undefined ? (state?.turns ?? []) : [];
    const dated = anonymous.map(({ id, beganAt, question }, index) => ({
      id,
      beganAt: index > 0 && question === undefined ? beganAt : undefined,
    }));
    const kept = await withoutErased(this.context, this.run, dated, options);
    return new Set(dated.filter((turn) => !kept.includes(turn)).map(({ id }) => id));
  }

  /**
   * A task belongs to the first subject that a turn names, with all its anonymous turns. Nothing
   * that a second subject says is stored, so neither erase can leave the other's words behind.
   */
  private isGuestOf({ execution, state }: Partial<Snapshot>): boolean {
    const owner = execution?.provenance.subjectId;
    const { subjectId } = this.run.provenance;
    if (subjectId !== undefined) return owner !== undefined && owner !== subjectId;
    return state?.turns.some(({ isGuest }) => isGuest) ?? false;
  }

  private withTurn(
    snapshot: Snapshot,
    { errors: met, facts: observed, ...progress }: Result & Pick<StoredTurn, 'runsUntil'>,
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
    const facts = isGuest ? undefined : observed;
    const personal = isGuest ? { isGuest } : { ...this.screened, errors, facts };
    const turn = withoutErrorTexts({
      id: this.id,
      beganAt: this.beganAt,
      followsErase: this.erasedTurns !== undefined || this.erasedIds.size > 0 || undefined,
      ...personal,
      ...progress,
    });
    const others = state.turns.map((each) => (facts ? { ...each, facts: undefined } : each));
    // One that began in an outage is first saved as it ends, when later turns may be there already.
    const hasEnded = progress.runsUntil === undefined;
    const later = state.turns.findIndex(({ beganAt = 0 }) => hasEnded && beganAt > this.beganAt);
    const turns =
      index === -1
        ? others.toSpliced(later === -1 ? Infinity : later, 0, turn)
        : others.with(index, turn);
    const subjectId =
      execution?.provenance.subjectId ?? this.run.provenance.subjectId ?? this.owner;
    return {
      state: {
        ...state,
        turns: withVectors(
          turns.map((each) => (this.erasedIds.has(each.id) ? withoutWords(each) : each)),
          vectors,
          this.context.embeddingModel,
        ),
        draw: this.drawIn(snapshot),
      },
      provenance: { ...(execution?.provenance ?? this.run.provenance), subjectId },
      executionId: this.id,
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

function toStored({ earlier, latest, question }: Words): Pick<StoredTurn, 'messages' | 'question'> {
  return question === undefined ? { messages: [...earlier, ...latest] } : { question };
}

function withoutWords({
  messages,
  question,
  embedded,
  errors,
  facts,
  ...steps
}: StoredTurn): StoredTurn {
  return steps;
}
