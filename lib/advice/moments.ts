import type { Reasonlet } from '../model/reasonlet.js';
import { chainOf, keyOf } from '../model/step.js';
import type { ChainLink } from '../model/step.js';
import type { Neighbour } from '../recall/neighbours.js';
import type { CandidateVersion } from '../store/store.types.js';

/** A point in a successful run: what had been asked for, and which steps had been taken. */
export interface Moment {
  /** The number of the cue that holds its request. */
  cue: number;
  subjectId: string | undefined;
  reasonlet: Reasonlet;
  /** Of its procedure, in milliseconds since the epoch. */
  lastSuccessAt: number;
  /** The keys of the steps taken. */
  taken: Set<string>;
  /** The steps still to come. */
  rest: ChainLink[];
  /** Whether the run took its next step without going back to the user. */
  actedAtOnce: boolean;
  /** How many runs it stands for. */
  runs: number;
  /** Whether its procedure has several runs, all of one subject. */
  isOneSubjectsHabit: boolean;
}

/**
 * The moments of the runs behind the cues, by the key of their latest step. A cue of a turn covers
 * the steps of that turn, and any other cue its whole procedure. A graph that branches does not
 * say which way a run went, so it has only its first moment, with no steps to come.
 */
export function momentsOf(
  cues: Neighbour[],
  usableIds: ReadonlySet<string>,
): Map<string | undefined, Moment[]> {
  const moments = new Map<string | undefined, Moment[]>();
  const byHolder = new Map<string | undefined, number[]>();
  cues.forEach(({ reasonletId }, cue) => append(byHolder, reasonletId, cue));

  for (const [id, numbers] of byHolder) {
    const { versions } = cues[numbers[0]!]!.candidate;
    const version = versions.find(({ reasonlet }) => reasonlet.id === id);
    if (!version || version.metrics.successes === 0 || !usableIds.has(id!)) continue;

    const { reasonlet, metrics, runByOneSubject = false } = version;
    const chain = chainOf(reasonlet.graph) ?? [];
    const successes = independentSuccesses(version);
    const turnOf = (cue: number) => cues[cue]!.turn ?? [0, chain.length];

    for (let done = 0; done <= chain.length; done++) {
      const covering = numbers.filter((cue) => turnOf(cue)[0] <= done && done <= turnOf(cue)[1]);
      if (covering.length === 0) continue;

      const taken = new Set(chain.slice(0, done).map(keyOf));
      const rest = chain.slice(done);
      for (const cue of covering) {
        append(moments, done > 0 ? keyOf(chain[done - 1]!) : undefined, {
          cue,
          subjectId: cues[cue]!.subjectId,
          reasonlet,
          taken,
          rest,
          lastSuccessAt: Number(metrics.lastSuccessAt),
          actedAtOnce: chain.length === 0 || done < turnOf(cue)[1],
          // Runs with nearly the same request leave one cue between them.
          runs: Math.max(1, successes / covering.length),
          isOneSubjectsHabit: runByOneSubject && metrics.successes > 1,
        });
      }
    }
  }
  return moments;
}

/** Once a subject has run it many times, only its recent runs are counted, of which they hold few. */
function independentSuccesses(version: CandidateVersion): number {
  const { runByOneSubject, hasSurplusRuns, recentVerdicts, metrics } = version;
  if (runByOneSubject) return 1;
  return hasSurplusRuns
    ? recentVerdicts.filter(({ success }) => success).length
    : metrics.successes;
}

function append<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  if (!lists.get(key)?.push(value)) lists.set(key, [value]);
}
