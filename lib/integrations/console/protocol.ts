// What the page and the server agree on. The page bundles this file, so it imports only types.
import type { Match, RecallInput } from '../../memory/memory.types.js';
import type { Execution } from '../../model/execution.js';
import type { GraphEdge, GraphNode } from '../../model/graph.js';
import type { JsonObject } from '../../model/json.js';
import type { Metrics, Reasonlet } from '../../model/reasonlet.js';
import type * as Store from '../../store/store.types.js';
import type { ConsoleAction } from './console.options.js';

export const PAGE_HEADER = 'x-mnemosyne-console';

/** A Reasonlet without its graph, which may be a megabyte. */
export interface Summary extends Omit<Reasonlet, 'graph'> {
  steps: number;
}

export interface Listed extends Summary {
  metrics: Metrics;
}

export interface Ranked extends Summary, Omit<Match, 'reasonlet'> {}

export interface Step extends GraphNode {
  change?: 'added' | 'removed' | 'changed';
  /** What a changed step was. */
  before?: GraphNode;
}

/** An edge, whose ends are indexes of steps: a removed step and an added one may share an id. */
export interface Link extends Pick<GraphEdge, 'condition'> {
  from: number;
  to: number;
  change?: 'added' | 'removed';
}

/** A graph laid over an earlier one. */
export interface Overlay {
  steps: Step[];
  links: Link[];
  properties?: JsonObject;
  /** Present if the graph's own properties changed. */
  before?: { properties?: JsonObject };
}

export interface Session {
  scopes: string[];
  actions: ConsoleAction[];
}

export interface Recalled {
  matches: Ranked[];
  /** When nothing matches, what came closest. */
  nearest: Ranked[];
}

/** Each is a POST to `api/<name>`, which keeps questions and ids out of access logs. */
export interface Operations {
  session(input: Store.ScopeRef): Session;
  list(input: Store.ListInput): Store.Page<Listed>;
  get(input: Store.ReasonletRef): Listed;
  graph(input: Store.ReasonletRef & { baseId?: string }): Overlay;
  lineage(input: Store.ReasonletPageInput): Store.Page<Listed>;
  runs(input: Store.ReasonletPageInput): Store.Page<Execution>;
  recall(input: RecallInput): Recalled;
  approve(input: Store.ReasonletRef): void;
  reject(input: Store.ReasonletRef): void;
  retire(input: Store.ReasonletRef): void;
  feedback(input: Store.FeedbackInput): void;
}

export type Operation = keyof Operations;
export type Input<Name extends Operation> = Parameters<Operations[Name]>[0];
export type Output<Name extends Operation> = ReturnType<Operations[Name]>;
