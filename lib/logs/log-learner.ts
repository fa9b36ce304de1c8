import type { AgentContext } from '../agent/agent.context.js';
import { codeOf, describe } from '../agent/agent.monitor.js';
import type { CaptureReport } from '../agent/agent.types.js';
import type { Job } from '../agent/capture/capture.queue.js';
import { finishRun, reasonToSkip } from '../agent/capture/finish-run.js';
import { cuesToEmbed } from '../agent/capture/procedure.js';
import { admitLog } from '../agent/capture/recorded-run.js';
import type { Admitted } from '../agent/capture/recorded-run.js';
import { cueOf, factsOf, outlineOf } from '../agent/capture/run-state.js';
import { pathOf } from '../agent/steps/chain.js';
import { groupBy } from '../model/group-by.js';
import { canonicalJson } from '../model/json.js';
import { MnemosyneException } from '../model/result.js';
import { keyOf } from '../model/step.js';
import type { KnownVectors } from '../store/call-options.js';
import { LogTally } from './log-tally.js';
import type { Skip } from './log-tally.js';
import type { LoggedConversation } from './logged-conversation.js';

export interface Assignment extends LoggedConversation {
  scope: string;
}

interface Options {
  batchSize: number;
  /** Writes each scope's runs one by one, so that the same log always gives the same memory. */
  inOrder?: boolean;
  tally?: LogTally;
}

/** Learning a scope's rules takes as long as storing dozens of runs, and thins out their facts. */
const RUNS_BETWEEN_RULES = 2_000;

type Placed = Admitted & { place: string };

/** Learns conversations a batch at a time, with their texts embedded together. */
export class LogLearner {
  learned = 0;
  /** Learned without the turns that may date from before an erase of their subject. */
  partlyErased = 0;
  private readonly tally: LogTally;
  private readonly job: Job;
  /** By scope, the runs that its rules have not been learned from. */
  private readonly newRuns = new Map<string, number>();

  constructor(
    private readonly context: AgentContext,
    private readonly options: Options,
  ) {
    this.job = context.queue.newJob();
    this.tally = options.tally ?? new LogTally();
  }

  async learn(batch: Assignment[]): Promise<void> {
    const distinct = groupsOf(batch, ({ scope, key }) => [scope, key]).map(([first]) => first!);
    this.tally.skip('known', batch.length - distinct.length);
    const admitted = (await allInOrder(distinct.map((it) => this.admit(it)))).flat();
    const vectors = await this.embed(admitted.flatMap(textsOf));

    // Runs with the same steps must each see the procedure that the one before them left.
    const lanes = groupsOf(admitted, ({ scope, turns }) => [
      scope,
      this.options.inOrder ?? pathOf(outlineOf(turns)).map(keyOf),
    ]);
    await allInOrder(lanes.map((lane) => this.store(lane, vectors)));
    await this.learnRules(RUNS_BETWEEN_RULES);
  }

  /** Call it after the last batch. */
  async learnRules(leastNewRuns = 1): Promise<void> {
    for (const [scope, runs] of this.newRuns) {
      if (runs < leastNewRuns) continue;
      this.newRuns.delete(scope);
      await this.context.rules.learn(this.job, scope);
    }
  }

  private async admit(conversation: Assignment): Promise<Placed[]> {
    const run = await admitConversation(this.context, this.job, conversation);
    if (typeof run !== 'string') return [{ ...run, place: conversation.place }];
    this.tally.skip(run);
    return [];
  }

  async embed(texts: string[]): Promise<KnownVectors> {
    const { batchSize } = this.options;
    const vectors: KnownVectors = new Map();
    for (const rest = [...new Set(texts)]; rest.length > 0;) {
      const batch = rest.splice(0, batchSize);
      const embedded = await this.job.retry(({ signal }) =>
        this.context.embeddings.embed(batch, signal, batchSize),
      );
      batch.forEach((text, index) => vectors.set(text, embedded[index]!));
    }
    return vectors;
  }

  private async store(runs: Placed[], vectors: KnownVectors): Promise<void> {
    for (const run of runs) {
      const stored = finishRun(this.context, this.job, { ...run, vectors, isInBatch: true });
      const report = await stored.catch(blockedOr(run.place));
      if (report.status === 'stored' && !report.repeated) {
        this.learned++;
        if (run.erasedTurns > 0) this.partlyErased++;
      } else {
        this.tally.skip(skipOf(report));
      }
      this.newRuns.set(run.scope, (this.newRuns.get(run.scope) ?? 0) + 1);
    }
  }
}

/** Takes a conversation through the gate, or says why nothing is to be learned from it. */
export async function admitConversation(
  context: AgentContext,
  job: Job,
  conversation: Assignment,
): Promise<Admitted | Skip> {
  const log = { ...conversation, idempotencyKey: conversation.key };
  const run = await admitLog(context, job, log, performance.now()).catch(
    blockedOr(conversation.place),
  );
  if ('status' in run) return skipOf(run);
  const reason = reasonToSkip(run);
  const leavesFacts = reason === 'no_tools' && factsOf(run.turns);
  return reason && !leavesFacts ? skipOf({ status: 'skipped', reason }) : run;
}

/** All that finishing the run will embed. */
function textsOf(run: Admitted): string[] {
  if (reasonToSkip(run)) return [];
  return [cueOf(run.turns)!, ...cuesToEmbed(run), ...run.unadvised!];
}

function skipOf(report: CaptureReport): Skip {
  if (report.status === 'dropped') return 'blocked';
  if ('repeated' in report) return 'known';
  if (report.status !== 'skipped') return 'noTools';
  if (report.reason === 'erased') return 'erased';
  if (report.reason === 'already_learned') return 'known';
  return report.reason === 'no_question' ? 'noQuestion' : 'noTools';
}

/** The guard's refusal is an outcome. Any other failure ends the command. */
const blockedOr =
  (place: string) =>
  (error: unknown): CaptureReport => {
    if (codeOf(error) === 'Blocked') return { status: 'dropped', reason: 'Blocked' };
    throw failureAt(place, error);
  };

export function failureAt(place: string, error: unknown): Error {
  const message = `${place}: ${describe(error)}`;
  return error instanceof MnemosyneException
    ? new MnemosyneException(error.code, message, error.detail)
    : new Error(message);
}

/** Waits for all, so that no write outlives the command, and then throws the first one's failure. */
export async function allInOrder<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

function groupsOf<T>(items: T[], groupOf: (item: T) => unknown): T[][] {
  return [...groupBy(items, (item) => canonicalJson(groupOf(item))).values()];
}
