import type { AgentContext } from '../agent/agent.context.js';
import { codeOf, describe } from '../agent/agent.monitor.js';
import type { CaptureReport } from '../agent/agent.types.js';
import type { Job } from '../agent/capture/capture.queue.js';
import { finishRun, reasonToSkip } from '../agent/capture/finish-run.js';
import { cuesToEmbed } from '../agent/capture/procedure.js';
import { admitLog } from '../agent/capture/recorded-run.js';
import type { Admitted } from '../agent/capture/recorded-run.js';
import { skipped } from '../agent/capture/reports.js';
import { cueOf, outlineOf } from '../agent/capture/run-state.js';
import { pathOf } from '../agent/steps/chain.js';
import { canonicalJson } from '../model/json.js';
import { MnemosyneException } from '../model/result.js';
import { keyOf } from '../model/step.js';
import type { KnownVectors } from '../store/call-options.js';
import type { LoggedConversation } from './read-log.js';

/** What became of the conversations of a log. */
export interface LearnReport {
  learned: number;
  /** Learned before, or equal to an earlier line. */
  known: number;
  /** No declared tool worked in them. */
  noTools: number;
  /** The user asked for nothing. */
  noQuestion: number;
  /** The host's guard refused them. */
  blocked: number;
  /** They may date from before an erase of their subject. */
  erased: number;
  /** Learned without such turns. */
  partlyErased: number;
}

export interface Assignment extends LoggedConversation {
  scope: string;
}

interface Options {
  batchSize: number;
  /** Writes each scope's runs one by one, so that the same log always gives the same memory. */
  inOrder?: boolean;
}

type AdmittedLine = Admitted & { line: number };

/** Learns conversations a batch at a time, with their texts embedded together. */
export class LogLearner {
  readonly report: LearnReport = {
    learned: 0,
    known: 0,
    noTools: 0,
    noQuestion: 0,
    blocked: 0,
    erased: 0,
    partlyErased: 0,
  };
  private readonly job: Job;

  constructor(
    private readonly context: AgentContext,
    private readonly options: Options,
  ) {
    this.job = context.queue.newJob();
  }

  async learn(batch: Assignment[]): Promise<void> {
    const distinct = groupBy(batch, ({ scope, key }) => [scope, key]).map(([first]) => first!);
    this.report.known += batch.length - distinct.length;
    const admitted = (await allInOrder(distinct.map((it) => this.admit(it)))).flat();
    const vectors = await this.embed(admitted.flatMap(textsOf));

    // Runs with the same steps must each see the procedure that the one before them left.
    const lanes = groupBy(admitted, ({ scope, turns }) => [
      scope,
      this.options.inOrder ?? pathOf(outlineOf(turns)).map(keyOf),
    ]);
    await allInOrder(lanes.map((lane) => this.store(lane, vectors)));
    for (const scope of new Set(admitted.map((run) => run.scope))) {
      await this.context.rules.learn(this.job, scope);
    }
  }

  private async admit({ line, key, ...log }: Assignment): Promise<AdmittedLine[]> {
    const keyed = { ...log, idempotencyKey: key };
    const run = await admitLog(this.context, this.job, keyed, performance.now()).catch(
      blockedOr(line),
    );
    const reason = 'status' in run ? undefined : reasonToSkip(run);
    if (!('status' in run) && !reason) return [{ ...run, line }];
    this.report[outcomeOf('status' in run ? run : skipped(reason!))]++;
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

  private async store(runs: AdmittedLine[], vectors: KnownVectors): Promise<void> {
    for (const run of runs) {
      const stored = finishRun(this.context, this.job, { ...run, vectors, isInBatch: true });
      const outcome = outcomeOf(await stored.catch(blockedOr(run.line)));
      this.report[outcome]++;
      if (outcome === 'learned' && run.erasedTurns > 0) this.report.partlyErased++;
    }
  }
}

/** All that finishing the run will embed. */
function textsOf(run: Admitted): string[] {
  return [cueOf(run.turns)!, ...cuesToEmbed(run), ...run.unadvised!];
}

function outcomeOf(report: CaptureReport): keyof LearnReport {
  if (report.status === 'dropped') return 'blocked';
  if ('repeated' in report) return 'known';
  if (report.status !== 'skipped') return report.status === 'stored' ? 'learned' : 'noTools';
  if (report.reason === 'erased') return 'erased';
  if (report.reason === 'already_learned') return 'known';
  return report.reason === 'no_question' ? 'noQuestion' : 'noTools';
}

/** The guard's refusal is an outcome. Any other failure ends the command, and names its line. */
const blockedOr =
  (line: number) =>
  (error: unknown): CaptureReport => {
    if (codeOf(error) === 'Blocked') return { status: 'dropped', reason: 'Blocked' };
    const message = `line ${line}: ${describe(error)}`;
    throw error instanceof MnemosyneException
      ? new MnemosyneException(error.code, message, error.detail)
      : new Error(message);
  };

/** Waits for all, so that no write outlives the command, and then throws the first one's failure. */
async function allInOrder<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

function groupBy<T>(items: T[], groupOf: (item: T) => unknown): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = canonicalJson(groupOf(item));
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  return [...groups.values()];
}
