// What the page and the server agree on. The page bundles this file, so it imports only types.
import type { Advice, AdviseInput } from '../advice/advice.types.js';
import type { Execution } from '../model/execution.js';
import type { GraphEdge, GraphNode } from '../model/graph.js';
import type { Impact } from '../model/impact/impact.types.js';
import type { JsonObject } from '../model/json.js';
import type { Lesson } from '../model/lesson.js';
import type { PlaybookLesson } from '../model/playbook.js';
import type { Metrics, Reasonlet } from '../model/reasonlet.js';
import type { RunRecord } from '../model/run-record.js';
import type { Withheld } from '../recall/rank.js';
import type { Match } from '../recall/recall.types.js';
import type * as Editing from '../store/editing.types.js';
import type * as Lessons from '../store/lessons.types.js';
import type * as Rules from '../store/rules.types.js';
import type * as Store from '../store/store.types.js';
import type * as Supervision from '../store/supervision.types.js';
import type { ConsoleAction } from './console.options.js';

export const PAGE_HEADER = 'x-mnemosyne-console';

/** Counts of what waits for review stop just past this. */
export const MOST_COUNTED = 20;

export type Waiting = Record<'procedures' | 'lessons' | 'rules', number>;

/** A Reasonlet without its graph, which may be a megabyte. */
export interface Summary extends Omit<Reasonlet, 'graph'> {
  steps: number;
}

export interface Listed extends Summary {
  /** `name` as URI-encoded JSON, like a run's `exactFeedback`. */
  exactName: string;
  metrics: Metrics;
  /** In the list of procedures, how many versions the lineage has. */
  versions?: number;
}

export interface Run extends Execution {
  /** `feedback` as URI-encoded JSON, to send back as `expected`: the page alters text to show it. */
  exactFeedback: string;
  /** Left out of lists. */
  record?: RunRecord;
}

export interface Activity extends Pick<Supervision.Activity, 'days'> {
  failing: (Summary & Supervision.RunCounts)[];
}

export interface EditInput extends Editing.DefinitionRef, Editing.DefinitionText {
  /** The definition's `etag`, unless the key is new. */
  replaces?: string;
}

export interface AdoptInput extends Store.ReasonletRef {
  key: string;
  name: string;
  questions: string[];
}

export interface Ranked extends Summary, Omit<Match, 'reasonlet'> {
  /** Those that it needs, and that the agent lacks. */
  missingTools: string[];
  /** Its nearest cue. Only with `readQuestions`, and not if that is stored encoded. */
  nearestQuestion?: string;
}

export interface Offered extends Ranked {
  /** Whether the model gets it. */
  advised: boolean;
  /** The best other version of its lineage. */
  rival?: Ranked;
}

export interface WithheldVersion extends Ranked {
  reason: Withheld['reason'] | 'missingTools';
}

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
  /** The scope from which this one inherits. */
  parent?: string;
}

export interface Inherited {
  procedures: { id: string; key: string; name: string }[];
  lessons: PlaybookLesson[];
  rules: { id: string; description: string; approved: boolean }[];
}

export interface Recalled {
  advice: Omit<Advice, 'procedures'> & { procedures: Summary[]; text?: string };
  matches: Offered[];
  withheld: WithheldVersion[];
  /** When nothing matches, what came closest, the closest first. */
  nearest: Ranked[];
}

/** Each is a POST to `api/<name>`, which keeps questions and ids out of access logs. */
export interface Operations {
  session(input: Store.ScopeRef): Session;
  activity(input: Store.ScopeRef & { since: string }): Activity;
  impact(input: Store.ScopeRef & { since: string }): Impact;
  toolErrors(input: Store.ScopeRef): Lesson[];
  list(input: Supervision.ProceduresQuery): Store.Page<Listed>;
  queue(input: Store.ScopeRef & Store.PageInput): Store.Page<Listed>;
  inherited(input: Store.ScopeRef): Inherited;
  inheritedInstructions(input: Editing.DefinitionRef): { text?: string };
  waiting(input: Store.ScopeRef): Waiting;
  get(input: Store.ReasonletRef): Listed;
  graph(input: Store.ReasonletRef & { baseId?: string }): Overlay;
  lineage(input: Store.ReasonletPageInput): Store.Page<Listed>;
  runs(input: Omit<Store.RunsQuery, 'since'> & { since?: string }): Store.Page<Run>;
  run(input: Store.ExecutionRef): Run;
  runQuestion(input: Store.ExecutionRef): { question: string | null };
  runLessons(input: Store.ExecutionRef): Lesson[];
  questions(input: Store.ReasonletPageInput): Store.Page<Supervision.KnownQuestion>;
  recall(input: AdviseInput): Recalled;
  approve(input: Supervision.DecisionInput): void;
  reject(input: Supervision.DecisionInput): void;
  retire(input: Supervision.DecisionInput): void;
  feedback(input: Store.FeedbackInput): void;
  rename(input: Supervision.RenameInput): void;
  adopt(input: AdoptInput): void;
  definition(input: Store.ReasonletRef): Editing.DefinitionHistory & { key: string };
  preview(input: Store.ScopeRef & Omit<Editing.DefinitionText, 'questions'>): { text: string };
  saveDefinition(input: EditInput): { reasonletId: string };
  tools(input: Store.ScopeRef): { tools: Editing.KnownTool[] };
  lessons(input: Lessons.LessonsQuery): Store.Page<Lesson>;
  addLesson(input: Omit<Lessons.AddLessonInput, 'replaces'>): void;
  rewriteLesson(input: Lessons.AddLessonInput): void;
  approveLesson(input: Lessons.LessonDecisionInput): void;
  retireLesson(input: Lessons.LessonDecisionInput): void;
  rules(input: Rules.RulesQuery): Store.Page<Rules.ListedRule>;
  addCheck(input: Rules.AddCheckInput): void;
  approveRule(input: Rules.RuleDecisionInput): void;
  retireRule(input: Rules.RuleDecisionInput): void;
}

export type Operation = keyof Operations;
export type Input<Name extends Operation> = Parameters<Operations[Name]>[0];
export type Output<Name extends Operation> = ReturnType<Operations[Name]>;
