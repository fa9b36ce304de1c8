import { toolsOf } from '../model/graph.js';
import type { Reasonlet } from '../model/reasonlet.js';
import type { Rule } from '../model/rule.js';
import { chainOf, haveSameKeys, keyOf } from '../model/step.js';
import type { Step } from '../model/step.js';
import type { Likeness } from '../recall/likeness.js';
import type { Neighbour } from '../recall/neighbours.js';
import { onePerLineage } from '../recall/rank.js';
import type { Match } from '../recall/recall.types.js';
import type { LessonCandidate } from '../store/lessons.types.js';
import type { Advice, AdvisedProcedure, AdvisedStep } from './advice.types.js';
import { chooseLessons } from './choose-lessons.js';
import { Definition, usableNodes } from './definitions.js';
import { momentsOf } from './moments.js';
import type { Moment } from './moments.js';
import { agreeOn, nextSteps, waitedForUser } from './next-step.js';
import { isDefined } from './parts.js';
import { visitsOf } from './progress.js';
import type { Progress } from './progress.js';
import { weighMoments } from './weigh-moments.js';
import type { WeighedMoment } from './weigh-moments.js';

/** What one read gave, as `recall` weighed it. */
export interface Neighbourhood {
  lineages: Neighbour[][];
  likeness: Likeness;
  /** Every version that matches the request, best first, whatever tools it needs. */
  matches: Match[];
  /** Default: all. */
  availableTools?: string[];
  /** The versions whose runs may serve as examples. */
  usableIds: ReadonlySet<string>;
  lessons: LessonCandidate[];
  rules: Rule[];
  top: number;
}

/** Whether a step may be advised, after the steps `before` it. Default: those taken so far. */
type IsOpen = (step: Step, before?: Step[]) => boolean;

/** Advises before each model call of one turn, with no further query. */
export class Advisor {
  private readonly moments: Map<string | undefined, Moment[]>;
  private readonly matchingIds: Set<string>;
  /** Best first. One that the agent cannot follow still keeps learned advice from going round it. */
  private readonly definitions: Definition[];
  private readonly shownDefinitions: AdvisedProcedure[];

  constructor(private readonly near: Neighbourhood) {
    this.moments = momentsOf(near.lineages.flat(), near.usableIds);
    this.matchingIds = new Set(near.matches.map(({ reasonlet }) => reasonlet.id));
    const defined = near.matches.filter(isDefined);
    this.definitions = this.best(defined).map(({ reasonlet }) => new Definition(reasonlet.graph));
    this.shownDefinitions = this.best(defined.flatMap((match) => this.asUsable(match) ?? []));
  }

  /** `refused` are the tools that a person has just denied, or a check has just held. */
  async advise(progress: Progress, refused: string[] = []): Promise<Advice> {
    const { path, stuck } = progress;
    const alike = this.moments.get(path.map(keyOf).at(-1)) ?? [];
    const weighed = weighMoments(alike, new Set(visitsOf(path)), this.near.likeness);
    const isOpen: IsOpen = (step, before = path) =>
      !stuck.has(keyOf(step)) && !refused.includes(step.tool) && !this.breaksCheck(step, before);

    const procedures =
      this.definitions.length > 0 ? this.shownDefinitions : this.learned(path, weighed, isOpen);
    const ways = nextSteps(weighed, progress, this.matchingIds);
    const next = this.allowed(ways, path, isOpen, this.boundBy(procedures));
    const { matches } = this.near;
    const lessons = await chooseLessons(this.near.lessons, { ...progress, matches, weighed });
    return { procedures, next, lessons };
  }

  private best(matches: Match[]): Match[] {
    return onePerLineage(matches).slice(0, this.near.top);
  }

  private missingAmong(tools: string[]): string[] {
    return tools.filter((tool) => this.near.availableTools?.includes(tool) === false);
  }

  /** Runs from before a person wrote or approved a check may have skipped what it needs. */
  private breaksCheck({ tool }: Step, before: Step[]): boolean {
    return this.near.rules.some(
      (rule) =>
        rule.kind === 'check' &&
        rule.approved &&
        rule.tool === tool &&
        this.missingAmong([rule.needs]).length === 0 &&
        !before.some((step) => step.tool === rule.needs),
    );
  }

  private canFollow({ graph }: Reasonlet): boolean {
    return this.missingAmong(toolsOf(graph)).length === 0;
  }

  private asUsable(match: Match): AdvisedProcedure | undefined {
    const { graph } = match.reasonlet;
    const missingTools = this.missingAmong(toolsOf(graph));
    if (missingTools.length === 0) return match;
    return usableNodes(graph, missingTools).size > 0 ? { ...match, missingTools } : undefined;
  }

  /** The graphs that a next step must agree with. Runs of other versions may have gone round them. */
  private boundBy(procedures: AdvisedProcedure[]): Definition[] {
    if (this.definitions.length > 0) return this.definitions;
    const graphs = procedures.map(({ reasonlet }) => reasonlet.graph);
    return graphs.filter((graph) => !chainOf(graph)).map((graph) => new Definition(graph));
  }

  /** Leaving out a way that the agent has no tool for would make the others look certain. */
  private allowed(
    ways: AdvisedStep[],
    path: Step[],
    isOpen: IsOpen,
    [first, ...others]: Definition[],
  ) {
    const [likeliest] = ways;
    const lacksTool = this.missingAmong(ways.map(({ tool }) => tool)).length > 0;
    if (!likeliest || !isOpen(likeliest) || lacksTool) return [];

    if (!first) return ways.filter((way) => isOpen(way));
    const agrees =
      first.goesOnWith(likeliest, path) &&
      [first, ...others].every((definition) => !definition.isSkippedBy(likeliest, path));
    return agrees ? [likeliest] : [];
  }

  private learned(path: Step[], weighed: WeighedMoment[], isOpen: IsOpen): AdvisedProcedure[] {
    const agreed = this.near.matches.filter(
      ({ reasonlet }) =>
        this.canFollow(reasonlet) && this.isAgreed(reasonlet, path, weighed, isOpen),
    );
    return this.best(agreed).map((match) =>
      chainOf(match.reasonlet.graph) && waitedForUser(weighed)
        ? { ...match, waitedForUser: true }
        : match,
    );
  }

  /** Whether the run has followed this procedure so far, and similar runs went on as it does. */
  private isAgreed(
    { id, lineageId, graph }: Reasonlet,
    path: Step[],
    weighed: WeighedMoment[],
    isOpen: IsOpen,
  ): boolean {
    const chain = chainOf(graph);
    if (!chain) {
      // Runs of a graph that branches agree only by their requests, which all its versions share.
      const best = this.near.matches.find(
        ({ reasonlet }) => reasonlet.lineageId === lineageId && this.canFollow(reasonlet),
      );
      if (best?.reasonlet.id !== id) return false;
      const atStart = weighMoments(
        this.moments.get(undefined) ?? [],
        new Set(),
        this.near.likeness,
      );
      return agreeOn(atStart, ({ moment }) => moment.reasonlet.lineageId === lineageId);
    }
    const rest = chain.slice(path.length);
    return (
      rest.length > 0 &&
      rest.every((step, index) => isOpen(step, chain.slice(0, path.length + index))) &&
      haveSameKeys(chain.slice(0, path.length), path) &&
      agreeOn(weighed, (moment) => haveSameKeys(moment.rest, rest))
    );
  }
}
