import { setImmediate } from 'node:timers/promises';
import { groupBy } from '../../model/group-by.js';
import { RULE_SUBJECTS } from '../../model/rule.js';
import type { CheckSpec } from '../../model/rule.js';
import { countSubjects, windowOf } from '../samples.js';
import type { Sample } from '../samples.js';
import type { CallOrder } from './observe.js';

// docs/evaluation.md says how these were chosen.
const NEARLY_ALL = 0.95;
/** How many runs must have kept to a check: as many as failed without it, within these bounds. */
const KEPT_RUNS = { least: 8, enough: 20 };
const FAILURES_PER_SUCCESS = 2;

/** How many of a tool's latest successful runs count, and how many of its failed ones. */
const WINDOW = 100;
const CHECKS_PER_TOOL = 6;

export type CheckEvidence = {
  /** Successful runs that kept to it. */
  kept: number;
  /** Runs that did not, by how they ended. */
  skippedAndSucceeded: number;
  skippedAndFailed: number;
  /** Of those that kept to it, or of those that failed without it, whichever are fewer. */
  subjects: number;
};

export type LearnedCheck = CheckSpec & { evidence: CheckEvidence };

type Call<S> = Sample<CallOrder> & { run: S };

/** Gives the checks that the samples support, and the samples that may count again later. */
export async function learnChecks<S extends Sample<{ order?: CallOrder[] }>>(
  samples: S[],
): Promise<{ checks: LearnedCheck[]; wanted: S[] }> {
  const checks: LearnedCheck[] = [];
  const wanted: S[] = [];
  for (const [tool, all] of callsByTool(samples)) {
    await setImmediate();
    // Failures have a window of their own, since a check that works stops new ones from coming.
    const [succeeded, failed] = [latest(all, true), latest(all, false)];
    checks.push(...checksOn(tool, succeeded, failed));
    wanted.push(...[...succeeded, ...failed].map(({ run }) => run));
  }
  return { checks, wanted };
}

/** Whether several subjects' runs succeeded without the step, and few failed without it. */
export function speakAgainstCheck(samples: Sample<{ order?: CallOrder[] }>[], spec: CheckSpec) {
  const calls = samples.flatMap((run) =>
    (run.facts.order ?? [])
      .filter(({ tool }) => tool === spec.tool)
      .map((facts) => ({ ...run, facts, run })),
  );
  const skipped = (success: boolean) =>
    latest(calls, success).filter(({ facts }) => verdictOn(facts, spec) === 'skipped');
  const harmless = skipped(true);
  return (
    countSubjects(harmless) >= RULE_SUBJECTS &&
    skipped(false).length < FAILURES_PER_SUCCESS * harmless.length
  );
}

function callsByTool<S extends Sample<{ order?: CallOrder[] }>>(samples: S[]) {
  const calls = samples.flatMap((run) =>
    (run.facts.order ?? []).map((facts): Call<S> => ({
      subjectId: run.subjectId,
      success: run.success,
      facts,
      run,
    })),
  );
  return groupBy(calls, ({ facts }) => facts.tool);
}

function latest<S>(calls: Call<S>[], success: boolean): Call<S>[] {
  const alike = calls.filter((call) => call.success === success);
  return windowOf(alike, WINDOW);
}

function checksOn(tool: string, succeeded: Sample<CallOrder>[], failed: Sample<CallOrder>[]) {
  const candidates = new Set(succeeded.flatMap(({ facts }) => facts.after.map(([needs]) => needs)));
  return [...candidates]
    .map((needs): LearnedCheck => {
      const spec = withArgument({ kind: 'check', tool, needs }, succeeded);
      const among = (runs: Sample<CallOrder>[], verdict: 'kept' | 'skipped') =>
        runs.filter(({ facts }) => verdictOn(facts, spec) === verdict);
      const [kept, harmful] = [among(succeeded, 'kept'), among(failed, 'skipped')];
      const evidence = {
        kept: kept.length,
        skippedAndSucceeded: among(succeeded, 'skipped').length,
        skippedAndFailed: harmful.length,
        subjects: Math.min(countSubjects(harmful), countSubjects(kept)),
      };
      return { ...spec, evidence };
    })
    .filter(({ evidence }) => isEnough(evidence))
    .sort((a, b) => b.evidence.skippedAndFailed - a.evidence.skippedAndFailed)
    .slice(0, CHECKS_PER_TOOL);
}

/** Where more runs skip a step than take it, it may belong to only some kinds of request. */
function isEnough({ kept, skippedAndSucceeded, skippedAndFailed, subjects }: CheckEvidence) {
  return (
    subjects >= RULE_SUBJECTS &&
    kept >= Math.max(KEPT_RUNS.least, Math.min(skippedAndFailed, KEPT_RUNS.enough)) &&
    kept >= NEARLY_ALL * (kept + skippedAndSucceeded) &&
    skippedAndFailed >= FAILURES_PER_SUCCESS * skippedAndSucceeded
  );
}

/** Adds the argument, if there is one, that the two calls nearly always share. */
function withArgument(spec: CheckSpec, succeeded: Sample<CallOrder>[]): CheckSpec {
  const shared = succeeded.flatMap(({ facts }) => facts.after.filter(([it]) => it === spec.needs));
  const timesShared = (argument: string) =>
    shared.filter(([, same]) => same.includes(argument)).length;
  const [best] = [...new Set(shared.flatMap(([, same]) => same))]
    .sort()
    .sort((a, b) => timesShared(b) - timesShared(a));
  return best && timesShared(best) >= NEARLY_ALL * shared.length
    ? { ...spec, argument: best }
    : spec;
}

/** A run in which memory took the step, or held the call until the model did, shows nothing. */
function verdictOn(order: CallOrder, { needs, argument }: CheckSpec) {
  const same = order.after.find(([tool]) => tool === needs)?.[1];
  const isForAnother = argument && order.passed.includes(argument) && !same?.includes(argument);
  if (!same || isForAnother) return 'skipped';
  return order.wasHeld || order.prefetched?.includes(needs) ? undefined : 'kept';
}
