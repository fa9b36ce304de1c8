import type { Graph } from '../model/graph.js';
import { StepOrder } from '../model/step-order.js';
import { keyOf } from '../model/step.js';
import type { Step } from '../model/step.js';

/** Keeps advice from skipping a step of the definitions that match a request. */
export class DefinitionGuard {
  private readonly orders: StepOrder[];

  constructor(definitions: Graph[]) {
    this.orders = definitions.map((graph) => new StepOrder(graph, []));
  }

  /** Whether each of `next` comes after all that the definitions put before it. */
  allows(taken: Step[], next: Step[]): boolean {
    return this.orders.every((order) => {
      // Where a definition gives only a tool, any named step of that tool will do.
      const inDefinition = (step: Step) =>
        [keyOf(step), step.tool].find((key) => order.after.has(key)) ?? [];
      const used = new Set(taken.flatMap(inDefinition));
      return next.flatMap(inDefinition).every((key) => order.reaches(key, [...used.add(key)]));
    });
  }
}
