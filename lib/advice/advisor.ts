import type { Reasonlet } from '../model/reasonlet.js';
import { recentStepsOf } from '../model/recent-steps.js';
import { chainOf, haveSameKeys, keyOf } from '../model/step.js';
import type { Step } from '../model/step.js';
import type { Likeness } from '../recall/likeness.js';
import type { Neighbour } from '../recall/neighbours.js';
import { onePerLineage } from '../recall/rank.js';
import type { Match } from '../recall/recall.types.js';
import type { LessonCandidate } from '../store/lessons.types.js';
import type { Advice, AdvisedStep } from './advice.types.js';
import { chooseLessons } from './choose-lessons.js';
import { DefinitionGuard } from './definition-guard.js';
import { momentsOf } from './moments.js';
import type { Moment } from './moments.js';
import { isDefined } from './parts.js';
import type { Progress } from './progress.js';
import { weighMoments } from './weigh-moments.js';
import type { WeighedMoment } from './weigh-moments.js';

/** Memory speaks from this weight on. docs/evaluation.md says how it was chosen. */
const SURE = 0.66;
/** What a run counts for towards that if it first went back to the user, who may change course. */
const AFTER_ASKING = 0.65;

/** What one read gave, as `recall` weighed it. */
export interface Neighbourhood {
  lineages: Neighbour[][];
  likeness: Likeness;
  /** Every version that matches the request, best first. */
  matches: Match[];
  /** The versions whose runs may serve as examples. */
  usableIds: ReadonlySet<string>;
  lessons: LessonCandidate[];
  top: number;
}

const totalOf = (moments: WeighedMoment[]) => moments.reduce((sum, { weight }) => sum + weight, 0);

/** Advises before each model call of one turn, with no further query. */
export class Advisor {
  private readonly moments: Map<string | undefined, Moment[]>;
  private readonly matchingIds: Set<string>;
  private readonly guard: DefinitionGuard;

  constructor(private readonly near: Neighbourhood) {
    this.moments = momentsOf(near.lineages.flat(), near.usableIds);
    this.matchingIds = new Set(near.matches.map(({ reasonlet }) => reasonlet.id));
    const definitions = this.best(near.matches.filter(isDefined));
    this.guard = new DefinitionGuard(definitions.map(({ reasonlet }) => reasonlet.graph));
  }

  async advise({ path, justFailed }: Progress): Promise<Advice> {
    const keys = path.map(keyOf);
    const alike = this.moments.get(keys.at(-1)) ?? [];
    const weighed = weighMoments(alike, new Set(keys), this.near.likeness);

    const procedures = this.best(
      this.near.matches.filter((match) => isDefined(match) || this.isAgreed(match, path, weighed)),
    );
    const { matches } = this.near;
    const lessons = await chooseLessons(this.near.lessons, { path, justFailed, matches, weighed });
    return { procedures, next: this.nextSteps(path, weighed), lessons };
  }

  private best(matches: Match[]): Match[] {
    return onePerLineage(matches).slice(0, this.near.top);
  }

  /** Whether the run has followed this procedure so far, and like runs went on as it does. */
  private isAgreed({ reasonlet }: Match, path: Step[], weighed: WeighedMoment[]): boolean {
    const chain = chainOf(reasonlet.graph);
    if (!chain) return this.isAgreedAtStart(reasonlet);
    const rest = chain.slice(path.length);
    return (
      rest.length > 0 &&
      haveSameKeys(chain.slice(0, path.length), path) &&
      this.isSure(weighed.filter((moment) => haveSameKeys(moment.rest, rest))) &&
      this.guard.allows(path, rest)
    );
  }

  /** With no order of steps to check against a definition, it yields to any. */
  private isAgreedAtStart({ id }: Reasonlet): boolean {
    if (this.near.matches.some(isDefined)) return false;
    const atStart = weighMoments(this.moments.get(undefined) ?? [], new Set(), this.near.likeness);
    return this.isSure(atStart.filter(({ moment }) => moment.reasonlet.id === id));
  }

  private nextSteps(path: Step[], weighed: WeighedMoment[]): AdvisedStep[] {
    const keyOfNext = ({ rest: [next] }: WeighedMoment) => next && keyOf(next);
    return [...new Set(weighed.flatMap((moment) => keyOfNext(moment) ?? []))]
      .map((key) => weighed.filter((moment) => keyOfNext(moment) === key))
      .filter((agreeing) => this.isSure(agreeing))
      .map(toAdvisedStep)
      .filter((step) => this.guard.allows(path, [step]))
      .sort((a, b) => b.confidence - a.confidence);
  }

  /** Many distant runs can add up too, so one of them must match the request by itself. */
  private isSure(agreeing: WeighedMoment[]): boolean {
    const atOnce = totalOf(agreeing.filter(({ moment }) => moment.actedAtOnce));
    return (
      atOnce + AFTER_ASKING * (totalOf(agreeing) - atOnce) >= SURE &&
      agreeing.some(({ moment }) => this.matchingIds.has(moment.reasonlet.id))
    );
  }
}

/** The arguments are those of the procedure that ran last. */
function toAdvisedStep(agreeing: WeighedMoment[]): AdvisedStep {
  const { moment, rest } = agreeing.reduce((latest, other) =>
    other.moment.lastSuccessAt > latest.moment.lastSuccessAt ? other : latest,
  );
  const { node, ...step } = rest[0]!;
  return {
    ...step,
    arguments: Object.keys(recentStepsOf(moment.reasonlet)[node]!.arguments),
    confidence: Math.min(totalOf(agreeing), 1),
    runs: Math.round(agreeing.reduce((sum, { moment }) => sum + moment.runs, 0)),
  };
}
