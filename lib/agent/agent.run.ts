import { randomUUID } from 'node:crypto';
import type { Advice } from '../advice/advice.types.js';
import { joinParts, renderParts, renderProcedures } from '../advice/prompt.js';
import type { AdviceText } from '../advice/prompt.js';
import { MnemosyneException } from '../model/result.js';
import type { Rule } from '../model/rule.js';
import type { Draw, RunRecord } from '../model/run-record.js';
import type { LookUp } from '../rules/prefetch/plan.js';
import type { TracedConversation } from '../rules/prefetch/tracer.js';
import type { CaptureOptions } from '../store/call-options.js';
import type { DeclaredTools, ToolCall, Turn } from '../transcript/transcript.js';
import type { AgentContext } from './agent.context.js';
import type { CaptureReport, Ending, Opening, RunInput } from './agent.types.js';
import type { RunHandle } from './capture/ended-run.js';
import { finishLoneCall, finishWithoutCalls } from './capture/lone-run.js';
import { skipped } from './capture/reports.js';
import { TaskTurn } from './capture/task-turn.js';
import { Task } from './capture/task.js';
import { leaveUnjudged } from './capture/unjudged.js';
import { drawFor, isUnderHoldout } from './holdout/draw.js';
import { countModelCalls, recordOfSteps, sumOfKnown, toRecord } from './holdout/to-record.js';
import type { TurnRecord } from './holdout/to-record.js';
import { TurnChecks } from './rules/turn-checks.js';
import { completedHistory } from './rules/turn-history.js';
import { goesWithoutPrefetch, TurnPrefetch } from './rules/turn-prefetch.js';
import { lacksItsStart } from './steps/continued-turns.js';
import { markFailures, toOutline } from './steps/outline.js';
import { findToolErrors } from './steps/tool-errors.js';
import type { Briefing } from './turn/advice-placement.js';
import { AdviceSeal } from './turn/advice-seal.js';
import { noAdvice, TurnAdvisor } from './turn/turn-advisor.js';
import type { Situation } from './turn/turn-advisor.js';
import { requestIn, toStorable, wordsOf } from './turn/words.js';
import type { Words } from './turn/words.js';
import { withDeadline } from './with-deadline.js';

/** Older turns of a chat that never ends have little to do with what is asked now. */
const LONGEST_HISTORY = 32;

/** One call of an agent, from its recall to its capture. An integration drives it. */
export class AgentRun {
  /** Settles when the run has ended and been stored, skipped or dropped. It never rejects. */
  readonly captured: Promise<CaptureReport>;

  private settle!: (report: CaptureReport | Promise<CaptureReport>) => void;
  private readonly handle: RunHandle & { draw: Draw; startedAt: number };
  private readonly advisor: TurnAdvisor;
  /** The capture of a run that was given up as idle, which a later ending replaces. */
  private givenUp: Promise<CaptureReport> | undefined;
  private checks: TurnChecks | undefined;
  private lookUps: TurnPrefetch | undefined;
  private consulted: Promise<unknown> | undefined;
  private seal: Promise<AdviceSeal> | undefined;
  private state: 'new' | 'claimed' | 'running' | 'ended' = 'new';
  private history: Turn[] = [];
  private message = '';
  private words: Words = { history: [], earlier: [], latest: [] };
  /** Those that `advise` last got, since an abort or a silence brings none. */
  private stepsSoFar: ToolCall[][] = [];
  private turn: TaskTurn | undefined;
  private tools: DeclaredTools = {};
  /** What a look-up may take an argument from, beside the turns. */
  private setting: Pick<TracedConversation, 'system' | 'schemas'> = {};
  private activeTools: string[] | undefined;
  private uncheckedTools: string[] | undefined;
  private signal: AbortSignal | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private readonly onAbort = () => this.end({ status: 'aborted' });
  /** Does not end the run: if it was only slow, it is still captured when it ends. */
  private readonly onIdle = () => {
    this.idleTimer = undefined;
    this.givenUp = this.capture({ status: 'abandoned' });
    this.settle(this.givenUp);
  };

  constructor(
    private readonly context: AgentContext,
    private readonly input: RunInput,
    /** What each model call was told so far, in order. */
    readonly shown: Advice[] = [],
  ) {
    this.captured = new Promise((resolve) => (this.settle = resolve));
    this.advisor = new TurnAdvisor(context);
    const { scope, task, question, ...origin } = input;
    const { source, holdout } = context.settings;
    this.handle = {
      scope,
      provenance: { source, ...origin },
      executionId: randomUUID(),
      draw: drawFor(input, source, holdout),
      startedAt: performance.now(),
    };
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
    this.history = history;
    this.message = question;
    this.activeTools = opening.activeTools;
    this.uncheckedTools = opening.uncheckedTools;
    this.signal = opening.signal;
    this.signal?.addEventListener('abort', this.onAbort);
    if (this.signal?.aborted) return this.onAbort();

    const { context, input } = this;
    const said = {
      history: history.slice(-LONGEST_HISTORY),
      message: question,
      question: input.question,
    };
    this.words = wordsOf(said, context.settings.guard);
    if (input.task !== undefined && context.settings.capture) {
      const task = new Task(context, input.scope, input.task);
      this.turn = new TaskTurn(context, task, this.handle, this.words);
    }
    const keepVector = this.turn
      ? undefined
      : context.recentVectors.share(input, this.words, this.advisor.vectors);
    this.consulted = this.consult(opening).then(keepVector);
    // Without an automatic recall, it is the capture that embeds the request.
    if (!context.settings.recall.automatic) void this.captured.then(keepVector);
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

  /** Whether the `prefetch` option lists any tool. */
  get mayPrefetch(): boolean {
    return this.context.settings.prefetch.length > 0;
  }

  /**
   * Ask before each model call. Make the calls that this gives, add them with their results to `steps`
   * as one entry, and ask again until it gives none. `callableTools` are those that the agent has now
   * and that need no approval. It makes no query, and never rejects.
   */
  async prefetch(steps: ToolCall[][], callableTools = this.activeTools): Promise<LookUp[]> {
    this.keepAlive();
    await this.consulted;
    if (!this.lookUps || this.state === 'ended') return [];
    const tools = this.activeTools ?? Object.keys(this.tools);
    const isAllowed = (call: LookUp) =>
      (callableTools ?? tools).includes(call.tool) && !this.checks?.holdText(call, steps, tools);
    try {
      return this.lookUps.next(steps, isAllowed);
    } catch (error) {
      // A result may be any object of the host's, with getters that throw.
      this.lookUps = undefined;
      this.context.monitor.recallSkipped(error);
      return [];
    }
  }

  /**
   * Ask before each tool call. If this gives a text, do not run the call, and return the text to the
   * model as its error. `steps` are those of the earlier responses, as for `advise`. It never rejects.
   */
  async check(
    call: ToolCall,
    steps: ToolCall[][],
    activeTools = this.activeTools,
  ): Promise<string | undefined> {
    this.keepAlive();
    await this.consulted;
    return this.checks?.holdText(call, steps, activeTools ?? Object.keys(this.tools));
  }

  /** Recalls for a question that the model wrote. It never rejects. */
  find(question: string): Promise<string | undefined> {
    this.keepAlive();
    return this.unlessSlow(async (options) => {
      const screened = toStorable(question, this.context.settings.guard);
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

  /**
   * Ends this turn because the user wrote again within the same call of the agent, and gives the run
   * of the next turn. `captured` then reports on the latest turn that left an execution.
   */
  nextTurn(ending: Ending): AgentRun {
    const next = new AgentRun(this.context, this.input, this.shown);
    next.handle.draw = this.handle.draw;
    const { settle } = this;
    const latestOf = ([own, later]: [CaptureReport, CaptureReport]) =>
      own.executionId && !later.executionId ? own : later;
    this.settle = (own) => settle(Promise.all([own, next.captured]).then(latestOf));
    // No later turn brings these steps again, and a task is judged only as a whole.
    this.end(this.turn && ending.status === 'paused' ? { ...ending, status: 'finished' } : ending);
    return next;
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

  private async capture(ending: Ending): Promise<CaptureReport> {
    if (!this.context.settings.capture) return skipped('capture_off');
    const { status, steps = [], tools = this.tools } = ending;
    const { context, turn } = this;
    const { offered, vectors } = this.advisor;
    const own = this.turnRecordOf(ending);
    const run = { ...this.handle, record: toRecord(this.handle.draw, [own]) };

    if (status === 'aborted' || status === 'abandoned') {
      const taken = () => this.turnRecordOf({ steps: this.stepsSoFar, ...ending }).outline!;
      if (!turn || (await turn.withdraw(taken()))) await this.leaveUnjudged(run);
      return status === 'abandoned' ? context.monitor.captureDropped(status) : skipped(status);
    }
    if (status === 'paused') {
      // The last calls may be waiting. Those before them count even if nobody resumes the turn.
      const isWaiting = own.outline!.at(-1)?.some(({ failed }) => failed);
      const outline = isWaiting ? own.outline!.slice(0, -1) : own.outline;
      await turn?.close({ ...own, outline, wasInterrupted: true }, vectors, this.givenUp);
      return skipped(status);
    }
    const latest = { question: this.message, steps, answer: ending.answer ?? '' };
    if (turn) {
      const errors = findToolErrors(this.words.history, [latest], tools, context.settings);
      const wasInterrupted = status !== 'finished';
      const conversation = async () => ({
        turns: [...(await this.wholeHistory()), latest],
        firstOwnTurn: 0,
        tools,
        ...this.setting,
      });
      const result = { ...own, offered: [...offered.keys()], errors, wasInterrupted, conversation };
      return turn.close(result, vectors, this.givenUp);
    }
    const { words, setting } = this;
    const cutShort = status === 'cut_short';
    const { completeTurns = Infinity } = ending;
    const hasGap = completeTurns < Infinity;
    const call = { words, turn: latest, tools, setting, offered, vectors, cutShort, hasGap };
    if (status === 'error' || (own.outline!.length === 0 && !isUnderHoldout(run.draw))) {
      await this.leaveUnjudged(run);
      if (status === 'finished' && this.mayPrefetch) {
        await context.queue.add((job) => finishWithoutCalls(context, job, run, call));
      }
      return skipped(status === 'error' ? status : 'no_tools');
    }
    if (lacksItsStart([...this.words.history, latest], completeTurns)) {
      await this.leaveUnjudged(run);
      return skipped(requestIn(words) === undefined ? 'no_question' : 'incomplete_history');
    }

    context.monitor.runEnded(run.record);
    const { givenUp } = this;
    return context.queue.add(async (job) => {
      await givenUp;
      return finishLoneCall(context, job, run, call);
    });
  }

  private async leaveUnjudged(run: RunHandle & { record: RunRecord }): Promise<void> {
    const { context } = this;
    context.monitor.runEnded(run.record);
    if (!isUnderHoldout(run.draw)) return;
    await context.queue.add((job) => job.write((options) => leaveUnjudged(context, run, options)));
  }

  private turnRecordOf({ status, steps = [], tools = this.tools, ...ending }: Ending): TurnRecord {
    const { settings } = this.context;
    return {
      ...recordOfSteps(steps, tools, settings),
      modelCalls: countModelCalls(steps, ending.answer),
      advice: [...this.advisor.log.entries],
      tokens: sumOfKnown([ending.tokens]),
      durationMs: Math.round(performance.now() - this.handle.startedAt),
      errored: status === 'error' || undefined,
    };
  }

  private async consult({
    tools,
    schemas,
    system,
    hasGap,
  }: Omit<Opening, 'question'>): Promise<void> {
    const { turn } = this;
    const consulted = this.unlessSlow(async (options) => {
      const [declared, known] = await Promise.all([tools, schemas]);
      this.tools = declared;
      this.setting = { system, schemas: known };
      const rules = await this.readMemory(options);
      const inForce = (await this.isWithheld) ? rules.filter(({ approved }) => approved) : rules;
      const history = await this.wholeHistory();
      const earlier = history.flatMap(({ steps = [] }) => steps.flat());
      options.signal?.throwIfAborted();
      // A task's record fills a gap. Without one, a sign-in or a check's step may lie in it.
      const isWhole = !hasGap || turn !== undefined;
      this.checks = new TurnChecks(inForce, earlier, this.context.settings, isWhole);
      if (isWhole) this.lookUps = this.planLookUps(inForce, history);
    });
    // Once the turn is saved, a tool can finish its task on any replica.
    if (turn) await withDeadline(this.deadline, 'turn', () => turn.opened).catch(() => undefined);
    await consulted;
  }

  private planLookUps(rules: Rule[], turns: Turn[]): TurnPrefetch | undefined {
    if (!this.mayPrefetch) return undefined;
    const { context, input, message, tools } = this;
    const messages = [...this.history.map(({ question }) => question), message];
    // With `capture: false`, a run without prefetch would teach nothing.
    if (context.settings.capture && goesWithoutPrefetch(input, messages)) return undefined;
    return new TurnPrefetch(rules, { turns, tools, ...this.setting }, message, context.settings);
  }

  /** The turn's one read. With nothing to recall by, it is only for the rules. */
  private async readMemory(options: CaptureOptions): Promise<Rule[]> {
    const { context, turn, advisor } = this;
    const request = turn ? await turn.request : requestIn(this.words);
    if (request === undefined || !context.settings.recall.automatic) {
      const { prefetch } = context.settings;
      return context.runs.readRules({ scope: this.input.scope, prefetch }, options);
    }
    for (const known of (await turn?.knownVectors) ?? []) advisor.vectors.set(...known);
    return advisor.consult(request, await this.situation(), options);
  }

  private async wholeHistory(): Promise<Turn[]> {
    return completedHistory(this.history, (await this.turn?.earlierSteps) ?? []);
  }

  private async situation(): Promise<Situation> {
    const { turn, tools, activeTools } = this;
    const { settings } = this.context;
    const steps = this.words.history.flatMap((earlier) => earlier.steps ?? []);
    const ofHistory = toOutline(markFailures(steps, settings), tools, settings);
    // With `capture` off no task is stored, so its history stands for it.
    const ofTask = (await turn?.earlierSteps) ?? (this.input.task === undefined ? [] : ofHistory);
    return {
      scope: this.input.scope,
      tools,
      activeTools,
      uncheckedTools: this.uncheckedTools,
      earlier: steps.length > 0 ? ofHistory : ofTask,
      ofTask,
      isWithheld: this.isWithheld,
    };
  }

  private async readSecret(): Promise<string | undefined> {
    try {
      return await withDeadline(this.deadline, 'secret', async (signal) =>
        this.context.runs.sealingSecret(this.input.scope, { signal, manager: null }),
      );
    } catch {
      // The recall has met the same outage, and reports it.
      return undefined;
    }
  }

  private get isWithheld(): boolean | Promise<boolean> {
    return this.turn?.isWithheld ?? this.handle.draw.group === 'without';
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
