import type { Evaluation } from '../../model/execution.js';
import type { Reasonlet } from '../../model/reasonlet.js';
import type { Draw, RunRecord } from '../../model/run-record.js';
import type { KnownVectors } from '../../store/call-options.js';
import type { Revision } from '../../store/run.store.js';
import type { ToolCall } from '../../transcript/transcript.js';
import type { Origin } from './gate.js';
import type { StoredEnding, StoredTurn } from './run-state.js';

/** How the store knows a run, or is to know it. */
export interface RunHandle extends Origin {
  executionId: string;
  draw?: Draw;
  /** Absent if the store has it already. */
  record?: RunRecord;
  /** Lets a repeat of the capture find the run. */
  key?: string;
  /** As `performance.now()` gave it. The run is refused if its subject was erased since. */
  startedAt?: number;
  /** Absent until the run is in the store. */
  saved?: { revision?: Revision; isTask: boolean };
}

/** A run with all its turns: a task, a log's conversation, or a lone call as a task of one turn. */
export interface EndedRun extends RunHandle {
  turns: StoredTurn[];
  ending: StoredEnding;
  /** A limit stopped it, so its steps are not a whole procedure. */
  cutShort?: boolean;
  /** For a run from a log. */
  endedAt?: Date;
  /** For a run from a log, which the evaluator has judged beforehand. */
  evaluation?: Evaluation;
  /** Its errors count only towards lessons that wait for review. */
  reviewLessons?: boolean;
  /** Requests for which the agent may not have been shown the definitions, which hold all the same. */
  unadvised?: string[];
  /** The caller learns the scope's rules itself, after many runs. */
  isInBatch?: boolean;
  vectors: KnownVectors;
  /** What only the process that ran it has. */
  live?: {
    /** With their values, for the `success` function. */
    calls: ToolCall[];
    offered: Map<string, Reasonlet>;
  };
}
