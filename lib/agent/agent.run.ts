import type { Advice } from '../advice/advice.types.js';
import { joinParts, renderParts, renderProcedures } from '../advice/prompt.js';
import type { AdviceText } from '../advice/prompt.js';
import { MnemosyneException } from '../model/result.js';
import type { Draw } from '../model/run-record.js';
import { REDACTED, toStorableQuestion, userMessagesOf } from '../privacy/redact.js';
import type { CaptureOptions } from '../store/call-options.js';
import { relevantMessages, toRequest } from '../transcript/request.js';
import { isSmallTalk } from '../transcript/small-talk.js';
import type { DeclaredTools, ToolCall, Turn } from '../transcript/transcript.js';
import type { AgentContext } from './agent.context.js';
import type { CaptureReport, Ending, Opening, RunInput, SkipReason } from './agent.types.js';
import { captureRun } from './capture/capture-run.js';
import { TaskTurn } from './capture/task-turn.js';
import type { Words } from './capture/task-turn.js';
import { Task } from './capture/task.js';
import { drawFor, isUnderHoldout } from './holdout/draw.js';
import { sumOfKnown, toRecord } from './holdout/to-record.js';
import type { TurnRecord } from './holdout/to-record.js';
import { UnjudgedRun } from './holdout/unjudged-run.js';
import { markFailures, toOutline } from './steps/outline.js';
import { findToolErrors } from './steps/tool-errors.js';
import type { Briefing } from './turn/advice-placement.js';
import { AdviceSeal } from './turn/advice-seal.js';
import { noAdvice, TurnAdvisor } from './turn/turn-advisor.js';
import type { Situation } from './turn/turn-advisor.js';
import { withDeadline } from './with-deadline.js';

/** Older turns of a chat that never ends have little to do with what is asked now. */
const LONGEST_HISTORY = 32;

const skipped = (reason: SkipReason): CaptureReport => ({ status: 'skipped', reason });

/** One call of an agent, from its recall to its capture. An integration drives it. */
export class AgentRun {
  /** Settles when the run has ended and been stored, skipped or dropped. It never rejects. */
  readonly captured: Promise<CaptureReport>;
  /** What each model call was told so far, in order. */
  readonly shown: Advice[] = [];

  private settle!: (report: CaptureReport | Promise<CaptureReport>) => void;
  private readonly startedAt = performance.now();
  private readonly task: Task | undefined;
  private readonly draw: Draw;
  private readonly unjudged: UnjudgedRun;
  private readonly advisor: TurnAdvisor;
  private consulted: Promise<unknown> | undefined;
  private seal: Promise<AdviceSeal> | undefined;
  private state: 'new' | 'claimed' | 'running' | 'ended' = 'new';
  private history: Turn[] = [];
  private message = '';
  private request: string | undefined;
  /** The request as it would be with no history. */
  private latestRequest: string | undefined;
  /** Those that `advise` last got, since an abort or a silence brings none. */
  private stepsSoFar: ToolCall[][] = [];
  private turn: TaskTurn | undefined;
  private tools: DeclaredTools = {};
  private activeTools: string[] | undefined;
  private signal: AbortSignal | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private readonly onAbort = () => this.end({ status: 'aborted' });
  /** Does not end the run: if it was only slow, it is still captured when it ends. */
  private readonly onIdle = () => {
    this.idleTimer = undefined;
    this.settle(this.capture({ status: 'abandoned' }));
  };

  constructor(
    private readonly context: AgentContext,
    private readonly input: RunInput,
  ) {
    this.captured = new Promise((resolve) => (this.settle = resolve));
    this.advisor = new TurnAdvisor(context);
    this.draw = drawFor(input, context.settings.source, context.settings.holdout);
    const { scope, task } = input;
    this.unjudged = new UnjudgedRun(
      context,
      { scope, provenance: this.provenance },
      this.startedAt,
    );
    const keepsTask = task !== undefined && context.settings.capture && context.runs;
    this.task = keepsTask ? new Task(context, scope, task) : undefined;
  }

  /** Throws if the run was used before. For a layer that cannot call `begin` at once. */
  claim(): void {
    if (this.state !== 'new') {
      throw new MnemosyneException(
        'InvalidState',
        'a run serves one call: make a new one for each',
      );
    }
    this.state = 'claimed';
    this.idleTimer = setTimeout(this.onIdle, this.context.settings.idleTimeoutMs).unref();
  }

  /** Says that the agent is still at work, which restarts `idleTimeoutMs`. */
  keepAlive(): void {
    this.idleTimer?.refresh();
  }

  /** Gives the text to add to the first model call. It throws only if the run was used before. */
  begin(opening: Opening): Promise<string | undefined> {
    this.open(opening);
    return this.advise([]);
  }

  /** Starts to read memory, for a layer that calls `advise` before the first model call too. */
  open({ question, history = [], ...opening }: Opening): void {
    if (this.state !== 'claimed') this.claim();
    this.state = 'running';
    this.history = history.slice(-LONGEST_HISTORY);
    this.message = question;
    this.activeTools = opening.activeTools;
    this.signal = opening.signal;
    this.signal?.addEventListener('abort', this.onAbort);
    if (this.signal?.aborted) return this.onAbort();

    const words = this.wordsOf(question);
    this.request = words.question ?? toRequest([...words.earlier, ...words.latest]);
    this.latestRequest = words.question ?? toRequest(words.latest);
    if (this.task) {
      this.turn = new TaskTurn(
        this.context,
        this.task,
        this.provenance,
        words,
        this.startedAt,
        this.draw,
      );
    }
    this.consulted = this.consult(opening.tools);
  }

  /**
   * Gives the text to add to the next model call. `steps` are all calls since the user's message,
   * an entry for each model response. It makes no query, and never rejects.
   */
  async advise(steps: ToolCall[][]): Promise<string | undefined> {
    return joinParts(await this.textAfter(steps));
  }

  /** As `advise`, for a layer that places the text's two parts itself. */
  async brief(steps: ToolCall[][]): Promise<Briefing> {
    this.seal ??= this.readSecret().then((secret) => new AdviceSeal(this.input.scope, secret));
    return { ...(await this.textAfter(steps)), seal: await this.seal };
  }

  /** Recalls for a question that the model wrote. It never rejects. */
  find(question: string): Promise<string | undefined> {
    this.keepAlive();
    return this.unlessSlow(async (options) => {
      const screened = this.screen(question);
      if (screened === undefined) return undefined;
      const { procedures } = await this.advisor.find(screened, await this.situation(), options);
      return renderProcedures(procedures, this.tools);
    });
  }

  /** Queues the capture and returns at once. Only the first ending counts. */
  end(ending: Ending): void {
    if (this.state === 'ended') return;
    const wasGivenUp = this.state !== 'new' && !this.idleTimer;
    this.state = 'ended';
    clearTimeout(this.idleTimer);
    this.idleTimer = undefined;
    this.signal?.removeEventListener('abort', this.onAbort);
    if (wasGivenUp && ending.status === 'abandoned') return;
    this.settle(this.capture(this.signal?.aborted ? { status: 'aborted' } : ending));
  }

  private async textAfter(steps: ToolCall[][]): Promise<AdviceText> {
    this.keepAlive();
    this.stepsSoFar = steps;
    await this.consulted;
    const advice =
      (await this.unlessSlow((options) => this.advisor.advise(steps, options))) ?? noAdvice();
    this.shown.push(advice);
    return renderParts(advice, this.tools);
  }

  private get provenance() {
    const { scope, task, question, ...origin } = this.input;
    return { source: this.context.settings.source, ...origin };
  }

  private async capture(ending: Ending): Promise<CaptureReport> {
    const { status, steps = [], tools = this.tools } = ending;
    const { context, turn, request: question, startedAt } = this;
    const { offered, vectors } = this.advisor;
    const { settings, queue, monitor } = context;
    if (!settings.capture) return skipped('capture_off');
    this.unjudged.takeBack();
    const own = this.turnRecordOf(ending);
    const record = toRecord(this.draw, [own]);
    if (status === 'aborted' || status === 'abandoned') {
      const taken = () => this.turnRecordOf({ steps: this.stepsSoFar, ...ending }).outline!;
      if (!turn || (await turn.withdraw(taken()))) await this.unjudged.store(record);
      return status === 'abandoned' ? monitor.captureDropped(status) : skipped(status);
    }
    if (status === 'paused') {
      // The last calls may be waiting. Those before them count even if nobody resumes the turn.
      const isWaiting = own.outline!.at(-1)?.some(({ failed }) => failed);
      const outline = isWaiting ? own.outline!.slice(0, -1) : own.outline;
      await turn?.close({ ...own, outline, wasInterrupted: true }, vectors);
      return skipped(status);
    }

    const latest = { question: this.message, steps };
    const errors = findToolErrors(this.history, [latest], tools, settings);
    if (turn) {
      const wasInterrupted = status !== 'finished';
      return turn.close({ ...own, offered: [...offered.keys()], errors, wasInterrupted }, vectors);
    }
    if (this.input.task !== undefined && !context.runs) return monitor.tasksUnsupported();
    const hasNoSteps = record.steps.length === 0;
    if (
      status === 'error' ||
      question === undefined ||
      (hasNoSteps && !isUnderHoldout(this.draw))
    ) {
      await this.unjudged.store(record);
      return skipped(status === 'error' ? status : hasNoSteps ? 'no_tools' : 'no_question');
    }

    monitor.runEnded(record);
    const conversation = {
      scope: this.input.scope,
      provenance: this.provenance,
      question,
      latestRequest: this.latestRequest,
      turns: [...this.history, latest],
      tools,
      offered: [...offered.values()],
      cutShort: status === 'cut_short',
      answer: ending.answer ?? '',
      durationMs: own.durationMs,
      vectors,
      record,
      errors,
    };
    return queue.add((job) => captureRun(context, job, conversation, startedAt));
  }

  private turnRecordOf({ status, steps = [], tools = this.tools, tokens }: Ending): TurnRecord {
    const { settings } = this.context;
    return {
      outline: toOutline(markFailures(steps, settings), tools, settings),
      advice: [...this.advisor.log.entries],
      tokens: sumOfKnown([tokens]),
      durationMs: Math.round(performance.now() - this.startedAt),
      errored: status === 'error' || undefined,
    };
  }

  private wordsOf(question: string): Words {
    const earlier = userMessagesOf([...this.history, { question }], this.context.settings.guard);
    const latest = earlier.pop()!;
    const screen = (messages: string[]) => messages.flatMap((text) => this.screen(text) ?? []);
    return {
      earlier: screen(relevantMessages(earlier)),
      latest: isSmallTalk(latest) ? [] : screen([latest]),
      question: this.screen(this.input.question ?? ''),
    };
  }

  private screen(question: string): string | undefined {
    const text = toStorableQuestion(question, this.context.settings.guard);
    return text.trim() && text !== REDACTED ? text : undefined;
  }

  private async consult(tools: Opening['tools']): Promise<void> {
    const { turn } = this;
    const consulted = this.unlessSlow(async (options) => {
      this.tools = await tools;
      if (!this.context.settings.recall.automatic) return;
      const request = turn ? await turn.request : this.request;
      if (request !== undefined)
        await this.advisor.consult(request, await this.situation(), options);
    });
    // Once the turn is saved, a tool can finish its task on any replica.
    if (turn) await withDeadline(this.deadline, 'turn', () => turn.opened).catch(() => undefined);
    await consulted;
  }

  private async situation(): Promise<Situation> {
    const { turn, tools, activeTools, history } = this;
    const { settings } = this.context;
    const steps = history.flatMap((earlier) => earlier.steps ?? []);
    const ofTask = (await turn?.earlierSteps) ?? [];
    return {
      scope: this.input.scope,
      tools,
      activeTools,
      earlier:
        steps.length > 0 ? toOutline(markFailures(steps, settings), tools, settings) : ofTask,
      ofTask,
      isWithheld: turn?.isWithheld ?? this.draw.group === 'without',
    };
  }

  private async readSecret(): Promise<string | undefined> {
    try {
      return await withDeadline(this.deadline, 'secret', async (signal) =>
        this.context.runs?.sealingSecret(this.input.scope, { signal, manager: null }),
      );
    } catch {
      // The recall has met the same outage, and reports it.
      return undefined;
    }
  }

  private get deadline() {
    return { signal: this.signal, timeoutMs: this.context.settings.recall.timeoutMs };
  }

  /** Gives `undefined` if the work fails or is late. It stays out of the caller's transaction. */
  private async unlessSlow<T>(work: (options: CaptureOptions) => Promise<T>) {
    try {
      return await withDeadline(this.deadline, 'recall', (signal) =>
        work({ signal, manager: null }),
      );
    } catch (error) {
      if (!this.signal?.aborted) this.context.monitor.recallSkipped(error);
      return undefined;
    }
  }
}
