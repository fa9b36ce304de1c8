import { append } from '../model/group-by.js';
import type { Reasonlet } from '../model/reasonlet.js';
import { chainOf, keyOf } from '../model/step.js';
import type { ChainLink, TurnSpan } from '../model/step.js';
import type { Neighbour } from '../recall/neighbours.js';
import type { CandidateVersion } from '../store/store.types.js';
import { visitsOf } from './progress.js';

/** A point in a successful run: what had been asked for, and which steps had been taken. */
export interface Moment {
  /** The number of the cue that holds its request. */
  cue: number;
  subjectId: string | undefined;
  reasonlet: Reasonlet;
  /** Of its procedure, in milliseconds since the epoch. */
  lastSuccessAt: number;
  /** All the run's steps, from `visitsOf`. */
  visits: string[];
  /** Those of them that it had taken. */
  taken: Set<string>;
  /** The steps still to come. */
  rest: ChainLink[];
  /** Whether the run took its next step at once, or went back to the user. */
  then: 'acted' | 'stopped' | 'unknown';
  /** Whether the user had just answered the agent. */
  followsAnswer: boolean;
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
    const visits = visitsOf(chain);
    const successes = independentSuccesses(version);
    // A graph that the host remembered is one turn. A definition's questions are no runs, and a cue
    // with no span among an agent's was taken over from another version.
    const isDefinition = version.authored || reasonlet.definitionKey !== undefined;
    const isOneTurn = !isDefinition && numbers.every((cue) => !cues[cue]!.turn);
    const whole: TurnSpan = isOneTurn ? [0, chain.length, chain.length] : [0, chain.length];
    const spanOf = (cue: number) => cues[cue]!.turn ?? whole;
    const askedFirst = numbers.some((cue) => cues[cue]!.turn?.[1] === 0);

    for (let done = 0; done <= chain.length; done++) {
      const covering = numbers.filter((cue) => spanOf(cue)[0] <= done && done <= spanOf(cue)[1]);
      if (covering.length === 0) continue;

      const taken = new Set(visits.slice(0, done));
      const rest = chain.slice(done);
      for (const cue of covering) {
        append(moments, done > 0 ? keyOf(chain[done - 1]!) : undefined, {
          cue,
          subjectId: cues[cue]!.subjectId,
          reasonlet,
          visits,
          taken,
          rest,
          lastSuccessAt: Number(metrics.lastSuccessAt),
          then: thenAt(done, spanOf(cue)),
          followsAnswer: done === spanOf(cue)[0] && (done > 0 || askedFirst),
          // Runs with nearly the same request leave one cue between them.
          runs: Math.max(1, successes / covering.length),
          isOneSubjectsHabit: runByOneSubject && metrics.successes > 1,
        });
      }
    }
  }
  return moments;
}

function thenAt(done: number, [, after, ...stops]: TurnSpan): Moment['then'] {
  if (done === after || stops.includes(done)) return 'stopped';
  return stops.length > 0 ? 'acted' : 'unknown';
}

/** Where one subject has run it often, counts only recent runs, of which each subject has few. */
function independentSuccesses(version: CandidateVersion): number {
  const { runByOneSubject, hasSurplusRuns, recentVerdicts, metrics } = version;
  if (runByOneSubject) return 1;
  return hasSurplusRuns
    ? recentVerdicts.filter(({ success }) => success).length
    : metrics.successes;
}
