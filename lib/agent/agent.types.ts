import type { Verdict } from '../model/execution.js';
import type { ErrorCode } from '../model/result.js';
import type { RememberReceipt } from '../store/store.types.js';
import type { ChatMessage } from '../transcript/formats/messages.js';
import type { DeclaredTools, ToolCall, ToolSchemas, Turn } from '../transcript/transcript.js';

export interface RunInput {
  /** Usually the tenant. There is no default. */
  scope: string;
  /**
   * The person whom the run is about, whom `eraseSubject` goes by. Without one, its errors never
   * become lessons, and nothing limits one person's influence.
   */
  subjectId?: string;
  /**
   * A key such as a ticket id. Its turns are captured together by `finishTask`, with a cue for each
   * of the latest 16 requests. A turn that throws adds its steps, and one that the guard refuses
   * cancels the task. An aborted first turn leaves no trace.
   */
  task?: string;
  /** What to recall and learn by, in place of the user's messages. */
  question?: string;
  runId?: string;
  tags?: string[];
}

export interface Opening {
  /** The text of the user's latest message. */
  question: string;
  /** The conversation before that message, oldest first. */
  history?: Turn[];
  /** The history lacks calls, as after a summary. Without a task, rules cannot go by it. */
  hasGap?: boolean;
  tools: DeclaredTools | Promise<DeclaredTools>;
  /** The JSON Schema of each tool's input. A look-up may pass a value that it lists. */
  schemas?: ToolSchemas | Promise<ToolSchemas>;
  /** The text of the system message, in which a look-up may find an argument. */
  system?: string;
  /** The tools that a recalled procedure may need. Default: all of `tools`. */
  activeTools?: string[];
  /** Tools whose calls cannot be held, as when a provider runs them. Their checks come as advice. */
  uncheckedTools?: string[];
  /** The agent's own signal. Once it aborts, the run teaches nothing. */
  signal?: AbortSignal;
}

export interface Ending {
  /**
   * - `cut_short`: the agent hit a step or token limit. It counts as a failure.
   * - `error`: the model's provider or the host threw. It says nothing of the procedure.
   * - `paused`: it waits for a person or a client. The call that resumes it brings its steps.
   * - `aborted`: the caller stopped it.
   * - `abandoned`: nobody reads its output any more. It counts as a dropped capture.
   */
  status: 'finished' | 'cut_short' | 'error' | 'paused' | 'aborted' | 'abandoned';
  /** The calls since the user's latest message, an entry for each model response. */
  steps?: ToolCall[][];
  /**
   * If the history was trimmed or summarised: how many of the latest turns, counting this one, have
   * all their calls. A run that continues an earlier one is not learned, since it lacks its start.
   */
  completeTurns?: number;
  /** Replaces the opening's, if the agent gained tools on the way. */
  tools?: DeclaredTools;
  answer?: string;
  /** The input and output tokens of this call's model responses. */
  tokens?: number;
}

/** What the host's `success` function judges. */
export interface FinishedRun extends Omit<RunInput, 'task'> {
  /** The request. */
  question: string;
  answer: string;
  /** With their values. Those are never stored, so the calls of a task have none. */
  calls: ToolCall[];
}

export interface FinishTaskInput {
  scope: string;
  task: string;
  /** Leave it out to have `success` decide. */
  outcome?: { success: boolean; score?: number };
  /** Goes to the judge, and is kept only until its verdict. */
  answer?: string;
}

export interface LearnInput {
  scope: string;
  /** The person whom the conversation is about, whom `eraseSubject` goes by. */
  subjectId?: string;
  /** As OpenAI, Anthropic, the AI SDK, LangChain or OpenTelemetry's conventions give them. */
  messages: readonly ChatMessage[];
  /** A system prompt that is not among the messages. It is not stored. */
  system?: string;
  success: boolean;
  /**
   * Names, the `tools` of a model's request, or a map from each name to its argument names. Only
   * these tools and argument names are stored. Default: every tool called, and no argument name.
   */
  tools?: readonly (string | object)[] | DeclaredTools;
  /** Shows that the whole conversation is later than an erase of its subject. */
  startedAt?: Date;
  /** Recent runs, pruning and the fading of lessons go by it. Default: now. */
  endedAt?: Date;
  /** A later call with this key in the same scope adds nothing. */
  idempotencyKey?: string;
}

export type SkipReason =
  | 'aborted'
  | 'already_learned'
  | 'erased'
  | 'error'
  | 'incomplete_history'
  | 'paused'
  | 'no_question'
  | 'no_tools'
  | 'no_verdict'
  | 'no_such_task'
  | 'task_finished'
  | 'capture_off';

export type DropReason =
  ErrorCode | 'abandoned' | 'lost_turn' | 'queue_full' | 'shutdown' | 'unexpected';

/** There was something to store, and it is lost. */
export interface DroppedReport {
  status: 'dropped';
  reason: DropReason;
  executionId?: undefined;
}

/** What became of a run. */
export type CaptureReport = {
  /** How many turns were left out, since they may date from before an erase of the subject. */
  erasedTurns?: number;
} & (
  | {
      status: 'stored';
      executionId: string;
      reasonletId: string;
      kind: RememberReceipt['kind'];
      verdict: Verdict;
      /** `learn` knew its `idempotencyKey`, and this is the run that it stored then. */
      repeated?: true;
    }
  /** It was judged and counted, but no call in it worked. */
  | { status: 'recorded'; executionId: string; verdict: Verdict; repeated?: true }
  /** The turn was added to its task's execution, which is still in progress. */
  | { status: 'appended'; executionId: string }
  /** The run is in the database, and gets its verdict later: from a judge, or by feedback. */
  | { status: 'deferred'; executionId: string }
  /** There was nothing to store. */
  | { status: 'skipped'; reason: SkipReason; executionId?: undefined }
  | DroppedReport
);

/** Counts since this process started. */
export interface AgentMemoryStats {
  /** Captures that are queued, being judged or being written now. */
  pending: number;
  stored: number;
  dropped: number;
  skippedRecalls: number;
}
