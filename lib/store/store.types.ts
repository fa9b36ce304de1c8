import type { Embedding } from '../model/embedding.js';
import type { Evaluation, Feedback, Outcome, Provenance } from '../model/execution.js';
import type { Graph } from '../model/graph.js';
import type { ToolError } from '../model/lesson.js';
import type {
  Reasonlet,
  ReasonletDetails,
  ReasonletStatus,
  ReasonletWithMetrics,
  TrackRecord,
} from '../model/reasonlet.js';
import type { RunRecord } from '../model/run-record.js';
import type { TurnSpan } from '../model/step.js';

export interface ScopeRef {
  scope: string;
}

export interface SubjectRef extends ScopeRef {
  subjectId: string;
}

export interface ReasonletRef extends ScopeRef {
  reasonletId: string;
}

export interface ExecutionRef extends ScopeRef {
  executionId: string;
}

export interface PageInput {
  /** 1 to 200. Default 50. */
  limit?: number;
  /** The `nextCursor` of the page before. */
  cursor?: string;
}

export interface Page<T> {
  items: T[];
  /** Absent on the last page. */
  nextCursor?: string;
}

interface RunInput extends ScopeRef {
  outcome: Outcome;
  provenance: Provenance;
  evaluation?: Evaluation;
  /** The calls that failed. An error that three subjects have met becomes a lesson. */
  errors?: ToolError[];
  intent?: string;
  /**
   * While the run is kept, repeating the call gives the first receipt and counts nothing. The same
   * key with another graph, question, outcome or provenance is `InvalidState`.
   */
  idempotencyKey?: string;
  record?: RunRecord;
}

/** A turn of the conversation behind a run: the request as it stood, and the steps that it covered. */
export interface TurnInput {
  question: string;
  embedding: Embedding;
  turn: TurnSpan;
}

export interface RememberInput extends RunInput, ReasonletDetails {
  /** The steps that `question` led to. Without it, all of them. */
  turn?: TurnSpan;
  /** Each becomes a cue too if the run succeeded, so that `advise` can tell the turns apart. */
  otherTurns?: TurnInput[];
  question: string;
  embedding: Embedding;
  graph: Graph;
  /** The Reasonlet that this graph adapts. */
  parentId?: string;
}

export interface RecordExecutionInput extends RunInput {
  reasonletId: string;
  /** With `embedding`, a phrasing to learn if the run succeeded. */
  question?: string;
  embedding?: Embedding;
}

export interface RunReceipt {
  executionId: string;
  /** The evaluation stored with the run, if there is one. */
  evaluation?: Evaluation;
}

export interface RememberReceipt extends RunReceipt {
  /** With `execution_only`, the scope held the graph already. */
  kind: 'new_reasonlet' | 'new_version' | 'execution_only';
  reasonletId: string;
  version: string;
  status: ReasonletStatus;
}

export interface FeedbackInput extends ExecutionRef, Feedback {
  /** The run's `feedback` as it was read. If that has changed, the error has `detail.stale`. */
  expected?: Feedback | null;
}

export interface DefineInput extends ScopeRef {
  /** Names the procedure across its versions. */
  key: string;
  name: string;
  graph: Graph;
  intent?: string;
  /** Prose for the model, of up to 20,000 characters. */
  instructions?: string;
  cues: { question: string; embedding: Embedding }[];
  /** Refuses unless the key is new and adopts this learned Reasonlet, whose graph is `graph`. */
  adopts?: string;
  /**
   * Makes it a person's edit, which a later `define` without this leaves in force. Unless `replaces`
   * is the definition's `etag`, or is left out for a new key, the error has `detail.stale`.
   */
  edit?: { replaces?: string };
}

export interface DefineReceipt {
  /** With `edit_kept`, a person's edit stays in force, and the rest is about that. */
  kind: 'new_reasonlet' | 'new_version' | 'updated' | 'unchanged' | 'edit_kept';
  reasonletId: string;
  version: string;
  status: ReasonletStatus;
}

export interface SearchInput extends ScopeRef {
  embedding: Embedding;
  /** 1 to 200. */
  limit: number;
  /** Looks only at cues of this intent. */
  intent?: string;
}

export interface SearchHit extends ReasonletWithMetrics {
  /** Cosine similarity of the Reasonlet's nearest cue. */
  similarity: number;
}

/** Here `limit` is how many of the nearest cues to read. A store may read more. */
export interface CandidateQuery extends SearchInput {
  /** A lineage with no cue this similar will not be offered, and can be left out. */
  minSimilarity: number;
  availableTools?: string[];
}

/** A version that may be offered: active, and written by people or successful at least once. */
export interface CandidateVersion extends TrackRecord {
  reasonlet: Reasonlet;
  authored: boolean;
  /** All its runs are one named subject's. */
  runByOneSubject?: boolean;
  /** One subject has had more than their share of its runs, so only `recentVerdicts` count. */
  hasSurplusRuns?: boolean;
  parent?: TrackRecord;
}

/** What lets ranking compare a cue with other cues. `recall` passes none of it on. */
export interface CueDetails {
  /** The version that holds it. */
  reasonletId: string;
  turn?: TurnSpan;
  /** The signs of its vector after a random rotation, 32 to an element. */
  sketch: Int32Array;
  /** Its text, of which the first 2,000 characters count. Absent if that is stored encoded. */
  question?: string;
  subjectId?: string;
}

/** A lineage that is close to a question. Its versions share their cues. */
export interface Candidate {
  /** Cosine similarities of its cues that are among the nearest, best first. */
  similarities: number[];
  /** For each of those cues. Without them only the nearest counts, and only by its vector. */
  details?: CueDetails[];
  /** How many cues those are the nearest of. Without it, they are taken for all. */
  cues?: number;
  versions: CandidateVersion[];
}

export interface ListInput extends ScopeRef, PageInput {
  status?: ReasonletStatus;
  /** Also lists learned graphs with no successful run. */
  includeNeverWorked?: boolean;
}

export interface ReasonletPageInput extends ReasonletRef, PageInput {}

export interface RunsQuery extends ReasonletPageInput {
  /** Lists only the runs whose verdict is a failure. */
  onlyFailed?: boolean;
  /** Lists the runs of its whole lineage. */
  allVersions?: boolean;
  /** Runs that ended at this time or later. */
  since?: Date;
}

export interface EraseReport {
  reasonlets: number;
  executions: number;
}

export interface ImportInput extends ScopeRef {
  /**
   * The text of an export, in chunks of any size: a file stream, or what `exportScope` gives. That
   * shares the import's connection, unless other streams or `withTenant` stand between them.
   */
  source: AsyncIterable<string | Uint8Array> | Iterable<string | Uint8Array>;
}

export interface ImportReport {
  reasonlets: number;
  cues: number;
  executions: number;
  /** Records left out because the scope already holds them. */
  skipped: number;
  /** Records left out because they date from before a person's erase, or went with one that does. */
  leftOut?: number;
  /** What the file's erases took from what the scope held. Like `leftOut`, absent if nothing. */
  erased?: EraseReport;
}
