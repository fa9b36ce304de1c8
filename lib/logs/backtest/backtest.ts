import type { DataSource } from 'typeorm';
import type { AgentContext } from '../../agent/agent.context.js';
import { isStep, markFailures } from '../../agent/steps/outline.js';
import { findToolErrors, withoutText } from '../../agent/steps/tool-errors.js';
import { errorHash } from '../../model/lesson.js';
import { unwrap } from '../../model/result.js';
import { seemsReadOnly } from '../../rules/prefetch/read-only.js';
import type { DeclaredTools, ToolCall } from '../../transcript/transcript.js';
import { createAgentCore, requireEmbedder } from '../agent-core.js';
import type { UserOptions } from '../agent-core.js';
import { LogLearner } from '../log-learner.js';
import type { LoggedConversation } from '../read-log.js';
import type { BacktestReport, ShownConversation } from './backtest.types.js';
import { cachingEmbedder } from './caching-embedder.js';
import type { FoldedLog } from './folded-log.js';
import { LastToolBaseline } from './last-tool.js';
import { PrefetchTally, PrefetchTrial } from './prefetch-trial.js';
import { replay, requestsIn } from './replay.js';
import { responsesOf } from './responses.js';
import { Scorecard } from './scorecard.js';
import { toShown } from './show.js';

const NOTE =
  'These figures show agreement with recorded runs, and not a gain: no model read the advice or ' +
  'the look-ups. A holdout measures the gain.';

/** A codec changes how cues are ranked, but the host's must not see scratch scopes, or keep keys for them. */
const STAND_IN_CODEC: UserOptions['payloadCodec'] = {
  encode: (text) => text,
  decode: (text) => text,
};

export interface BacktestOptions {
  /** The application's options, with its embedder. */
  user: UserOptions;
  /** Texts to one call of the embedder. */
  batchSize: number;
  /** The tools that change something, to score them apart. */
  changingTools?: string[];
  /** The tools to try prefetch with. Default: the agent's, or else those whose names say that they read. */
  prefetch?: readonly string[];
  /** A folder that is applied to each fold before it learns. */
  playbook?: string;
  /** How many conversations to give step by step. */
  show?: number;
  signal: AbortSignal;
  onProgress?: (phase: 'learning' | 'replaying', done: number) => void;
}

/** What was learned without one fold's conversations, to be tried on them. */
interface Fold {
  scope: string;
  baseline: LastToolBaseline;
  /** By the hash of their error. */
  lessonIds: Map<string, string>;
  /** Of its own conversations only. */
  scorecard: Scorecard;
  prefetch: PrefetchTally;
}

/** Cross-validates the advice on a log. `dataSource` must be an empty database of its own. */
export async function backtest(
  dataSource: DataSource,
  log: FoldedLog,
  options: BacktestOptions,
): Promise<BacktestReport> {
  const { user, signal, onProgress } = options;
  const embedder = cachingEmbedder(requireEmbedder(user));
  const scratchOptions = {
    ...user,
    embedder,
    dimensions: user.dimensions ?? (await embedder.embed(['backtest'], { signal }))[0]?.length ?? 0,
    payloadCodec: user.payloadCodec && STAND_IN_CODEC,
    requireReview: false,
    agent: {
      ...user.agent,
      capture: false as const,
      success: undefined,
      checks: true,
      prefetch: [],
    },
  };
  const { context, services } = createAgentCore(scratchOptions, dataSource, signal);
  unwrap(await services.migrator.migrate({}, { signal }));

  const trial = new Trial(context, log, options);
  async function forEachBatch(
    phase: 'learning' | 'replaying',
    work: (batch: LoggedConversation[]) => Promise<void>,
  ) {
    let done = 0;
    for await (const batch of log.read()) {
      onProgress?.(phase, done);
      await work(batch);
      embedder.endBatch();
      done += batch.length;
    }
  }
  const folder = options.playbook;
  if (folder !== undefined) {
    for (const { scope } of trial.folds)
      unwrap(await context.memory.apply({ scope, folder }, { signal }));
  }
  await forEachBatch('learning', (batch) => trial.learn(batch));
  await trial.learner.learnRules();
  await trial.loadLessons();
  await forEachBatch('replaying', (batch) => trial.replay(batch));
  const byFold = trial.folds.map(({ scorecard: { figures }, prefetch }) => ({
    prefetch: prefetch.figures,
    allTools: figures.allTools,
    changingTools: figures.changingTools,
  }));
  const prefetch = trial.prefetch.figures;
  const paying = prefetch.byTool.filter(({ lookUps, used }) => used >= lookUps / 2);
  return {
    ...log.size,
    prefetch,
    suggestedPrefetch: paying.map(({ tool }) => tool),
    rules: await trial.commonRules(),
    ...trial.scorecard.figures,
    byFold,
    shown: trial.shown,
    note: NOTE,
  };
}

class Trial {
  readonly scorecard: Scorecard;
  readonly prefetch = new PrefetchTally();
  readonly folds: Fold[];
  readonly shown: ShownConversation[] = [];
  readonly learner: LogLearner;
  private readonly mostShown: number;
  private readonly lookUpTools: readonly string[];
  private readonly prefetchTrial: PrefetchTrial;
  private readonly signal: AbortSignal;

  constructor(
    private readonly context: AgentContext,
    private readonly log: FoldedLog,
    options: BacktestOptions,
  ) {
    this.signal = options.signal;
    this.mostShown = options.show ?? 0;
    this.scorecard = new Scorecard(options.changingTools);
    const { changingTools, prefetch = options.user.agent?.prefetch ?? [] } = options;
    const readers = log.toolNames.filter((it) => seemsReadOnly(it) && !changingTools?.includes(it));
    this.lookUpTools = prefetch.length > 0 ? prefetch : readers;
    const harmless = [...this.lookUpTools, ...readers, ...context.settings.ignoreTools];
    const isChanging = (tool: string) => changingTools?.includes(tool) ?? !harmless.includes(tool);
    this.prefetchTrial = new PrefetchTrial(context, this.lookUpTools, isChanging);
    this.learner = new LogLearner(context, { batchSize: options.batchSize, inOrder: true });
    this.folds = Array.from({ length: log.size.folds }, (_, index) => ({
      scope: `backtest-${index + 1}`,
      baseline: new LastToolBaseline(),
      lessonIds: new Map(),
      scorecard: new Scorecard(options.changingTools),
      prefetch: new PrefetchTally(),
    }));
  }

  /** Each conversation teaches every fold but its own. Its age is left out, or lessons would fade. */
  async learn(batch: LoggedConversation[]): Promise<void> {
    const assignments = batch.flatMap((conversation) => {
      const { turns, tools, success } = conversation;
      this.prefetchTrial.measure(conversation);
      const others = this.folds.filter((_, index) => index !== this.log.foldOf(conversation));
      const responses = responsesOf(turns, tools, this.context.settings);
      if (success) for (const { baseline } of others) baseline.learn(responses);
      return others.map(({ scope }) => ({ ...conversation, scope, endedAt: undefined }));
    });
    await this.learner.learn(assignments);
  }

  async loadLessons(): Promise<void> {
    const { signal } = this;
    for (const { scope, lessonIds } of this.folds) {
      let cursor: string | undefined;
      do {
        const page = unwrap(await this.context.store.listLessons({ scope, cursor }, { signal }));
        for (const { id, tool, error } of page.items) {
          if (tool && error) lessonIds.set(errorHash(tool, error), id);
        }
        cursor = page.nextCursor;
      } while (cursor);
    }
  }

  async commonRules(): Promise<string[]> {
    const { signal } = this;
    const found = new Map<string, { description: string; folds: number }>();
    for (const { scope } of this.folds) {
      let cursor: string | undefined;
      do {
        const page = unwrap(await this.context.store.listRules({ scope, cursor }, { signal }));
        for (const { id, kind, tool, description } of page.items) {
          if (kind === 'prefetch' && !this.lookUpTools.includes(tool)) continue;
          found.set(id, { description, folds: (found.get(id)?.folds ?? 0) + 1 });
        }
        cursor = page.nextCursor;
      } while (cursor);
    }
    const common = [...found.values()].filter(({ folds }) => folds > this.folds.length / 2);
    return common.map(({ description }) => description).sort();
  }

  async replay(batch: LoggedConversation[]): Promise<void> {
    const { context, log, scorecard, signal } = this;
    const requests = new Set(batch.flatMap(({ turns }) => requestsIn(context, turns)));
    await this.learner.embed([...requests]);

    for (const conversation of batch) {
      const fold = this.folds[log.foldOf(conversation)]!;
      const tools = log.toolsOf(conversation);
      const { turns, success } = conversation;
      const tallies = [this.prefetch, fold.prefetch];
      const lookUps = await this.prefetchTrial.replay(
        fold.scope,
        { ...conversation, tools },
        tallies,
        signal,
      );
      const modelCalls = await replay(context, { scope: fold.scope, turns, tools }, signal);
      if (this.shown.length < this.mostShown) {
        this.shown.push(toShown(conversation, { modelCalls, lookUps }, context.settings));
      }
      const responses = responsesOf(turns, tools, this.context.settings);
      const scored = modelCalls.map(({ advice, text, calls, holds }, index) => ({
        advice,
        addedCharacters: text?.length ?? 0,
        isHeld: holds.some(Boolean),
        ...responses[index]!,
        errors: this.errorsOf(calls, tools, fold),
      }));
      scorecard.addRequests(scored);
      scorecard.addHolds(scored, success);
      if (!success) continue;
      for (const card of [scorecard, fold.scorecard]) card.addSuccess(scored, fold.baseline);
    }
  }

  private errorsOf(calls: ToolCall[], tools: DeclaredTools, { lessonIds }: Fold) {
    const { settings } = this.context;
    const [marked] = markFailures([calls], settings);
    return marked!
      .filter((call) => call.failed && !call.refused && isStep(call, tools, settings))
      .map((call) => {
        const [error] =
          findToolErrors([], [{ question: '', steps: [[call]] }], tools, settings) ?? [];
        return { lessonId: error && lessonIds.get(withoutText(error).hash!) };
      });
  }
}
