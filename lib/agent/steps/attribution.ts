import type { Graph } from '../../model/graph.js';
import type { Reasonlet } from '../../model/reasonlet.js';
import { StepOrder } from '../../model/step-order.js';
import { keyOf } from '../../model/step.js';
import { toGraph } from './chain.js';
import { successfulCalls } from './outline.js';
import type { Outline } from './outline.js';

export interface ObservedRun {
  outline: Outline;
  /** A limit stopped it, so its steps are not a whole procedure. */
  cutShort: boolean;
  /** The procedures that the model was shown, best first. */
  offered: Reasonlet[];
}

/** What to remember. The store counts a graph that it already holds as a run of that Reasonlet. */
export interface Attribution {
  graph: Graph;
  parentId?: string;
  /** The procedure whose graph this is, if the run followed one. */
  followed?: Reasonlet;
}

/** A run adapts a learned procedure only if they have more than this share of steps in common. */
const LEAST_OVERLAP = 0.5;

/** The keys of a run's steps, an entry for each model response. */
type Path = string[][];

/** Decides whether a run followed an offered procedure, adapted one, or went its own way. */
export function attribute(
  { outline, cutShort, offered }: ObservedRun,
  ignoreTools: readonly string[],
): Attribution | undefined {
  const procedures = offered.map((reasonlet) => new Comparison(reasonlet, ignoreTools));
  const definitions = procedures.filter(({ isDefined }) => isDefined);
  const succeeded = successfulCalls(outline);
  // Failed calls count as attempts, so that a procedure whose tools fail gets the failure.
  const findFollowed = (among: Comparison[]) =>
    among.find((procedure) => procedure.isFollowedBy(outline, cutShort)) ??
    among.find((procedure) => procedure.isFollowedBy(succeeded, cutShort));
  const findClosest = (among: Comparison[], least: number) =>
    among
      .map((procedure) => ({ procedure, overlap: procedure.overlapWith(succeeded) }))
      .filter(({ overlap }) => overlap > least)
      .sort((a, b) => b.overlap - a.overlap)[0]?.procedure;

  // Any other way to a definition's end departs from it. As its version, the graph waits for review.
  const departed = findClosest(definitions, 0);
  const followed = (findFollowed(definitions) ?? (departed ? undefined : findFollowed(procedures)))
    ?.reasonlet;
  if (followed) return { graph: followed.graph, parentId: followed.id, followed };

  const graph = toGraph(outline);
  if (!graph) return undefined;
  // The mark keeps its failure off another procedure that happens to be its first steps.
  if (cutShort) graph.properties = { cutShort };
  const parent = departed ?? findClosest(procedures, LEAST_OVERLAP);
  return { graph, parentId: parent?.reasonlet.id };
}

/** Compares runs with one procedure. */
class Comparison {
  readonly isDefined: boolean;
  private readonly order: StepOrder;

  constructor(
    readonly reasonlet: Reasonlet,
    ignoreTools: readonly string[],
  ) {
    this.isDefined = reasonlet.definitionKey !== undefined;
    this.order = new StepOrder(reasonlet.graph, ignoreTools);
  }

  isFollowedBy(outline: Outline, cutShort: boolean): boolean {
    const { order } = this;
    const path = this.pathOf(outline);
    if (path.length === 0) return false;
    if (order.sequence) {
      // A definition says what must be done, and a second look at an earlier step breaks none of it.
      const done = progressAlong(order.sequence, path, this.isDefined || cutShort);
      return done !== undefined && (cutShort || done === order.sequence.length);
    }

    const used = [...new Set(path.flat())];
    const firstUse = (step: string) => path.findIndex((steps) => steps.includes(step));
    const isInOrder = (step: string) =>
      order.after
        .get(step)!
        .every((later) => !used.includes(later) || firstUse(later) >= firstUse(step));
    return (
      order.leadsThrough(used) && used.every(isInOrder) && (cutShort || order.isDoneWith(used))
    );
  }

  /**
   * Procedures for different tasks often open with the same look-ups. So a run that uses none of a
   * procedure's final steps has nothing in common with it.
   */
  overlapWith(outline: Outline): number {
    const { after, finalSteps } = this.order;
    const used = new Set(this.pathOf(outline).flat());
    if (!finalSteps.some((step) => used.has(step))) return 0;
    const shared = [...used].filter((step) => after.has(step)).length;
    return shared / (used.size + after.size - shared);
  }

  /** Where a definition gives only a tool, any named step of that tool will do. */
  private pathOf(outline: Outline): Path {
    return outline.map((calls) =>
      calls.map((call) =>
        this.isDefined && !this.order.after.has(keyOf(call)) ? call.tool : keyOf(call),
      ),
    );
  }
}

/**
 * How many steps of a sequence the path takes, or `undefined` if it strays. Parallel calls may
 * come in any order, and a step may be repeated at once.
 */
function progressAlong(sequence: string[], path: Path, mayReturn: boolean): number | undefined {
  let done = 0;
  let previous: string[] = [];
  for (const steps of path) {
    const unused = [...steps];
    for (let at; (at = unused.indexOf(sequence[done]!)) !== -1; done++) unused.splice(at, 1);
    const taken = sequence.slice(0, done);
    const isRepeat = (step: string) =>
      mayReturn
        ? taken.includes(step)
        : previous.includes(step) || count(steps, step) > count(unused, step);
    if (!unused.every(isRepeat)) return undefined;
    previous = steps;
  }
  return done;
}

function count(steps: string[], step: string): number {
  return steps.filter((each) => each === step).length;
}
