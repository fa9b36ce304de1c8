import type { Execution, ExecutionDetails } from '../model/execution.js';
import type { Result } from '../model/result.js';
import type { CallOptions, CaptureOptions } from './call-options.js';
import type * as Run from './executions.types.js';
import type { ExecutionRef, Page, ReasonletRef } from './store.types.js';

/** Runs in progress that survive a restart. Both the injection token and the port. */
export abstract class ReasonletExecutions {
  /**
   * Starts an execution. A retired `reasonletId` is `InvalidState`. So is the `idempotencyKey` of
   * another subject or of a pruned run, so that a late redelivery does not start the work over.
   */
  abstract start(
    input: Run.StartInput,
    options?: CaptureOptions,
  ): Promise<Result<{ executionId: string }>>;

  /**
   * Appends an input and replaces the position, together. An identical replay adds nothing. A taken
   * ordinal with another input is `InvalidState`, as is one past the next.
   */
  abstract step(input: Run.StepInput, options?: CallOptions): Promise<Result<Run.Transition>>;

  /** Ends the execution and counts its run, once, after the guard and the evaluator. */
  abstract complete(
    input: Run.CompleteInput,
    options?: CaptureOptions,
  ): Promise<Result<Run.Completion>>;

  /** Ends the execution and counts a failed run, once. */
  abstract fail(input: Run.FailInput, options?: CallOptions): Promise<Result<Run.Transition>>;

  /** Ends the execution and counts no run. */
  abstract cancel(input: Run.EndInput, options?: CallOptions): Promise<Result<Run.Transition>>;

  /**
   * Makes a failed execution active again at its last position, and takes its run out of the
   * counters. It is `InvalidState` once its position or a child was pruned, or its Reasonlet
   * retired.
   */
  abstract reopen(input: ExecutionRef, options?: CallOptions): Promise<Result<Run.Transition>>;

  /** Moves an unfinished execution to another version in its lineage. */
  abstract moveTo(input: Run.MoveInput, options?: CallOptions): Promise<Result<Run.Transition>>;

  abstract get(input: ExecutionRef, options?: CallOptions): Promise<Result<ExecutionDetails>>;

  /** The execution that was started under this key. */
  abstract find(input: Run.KeyRef, options?: CallOptions): Promise<Result<ExecutionDetails>>;

  /** Where to resume from. It is `NotFound` once the leftovers were pruned. */
  abstract position(input: ExecutionRef, options?: CallOptions): Promise<Result<Run.Position>>;

  /** The input log, in order. */
  abstract inputs(
    input: Run.InputsQuery,
    options?: CallOptions,
  ): Promise<Result<Run.LoggedInput[]>>;

  /** The executions started under this one, oldest first. */
  abstract children(
    input: Run.ChildrenQuery,
    options?: CallOptions,
  ): Promise<Result<Page<Execution>>>;

  /** Counts a Reasonlet's stored executions by status. */
  abstract countOn(input: ReasonletRef, options?: CallOptions): Promise<Result<Run.StatusCounts>>;

  /** The scope's executions, newest first. */
  abstract list(
    input: Run.ExecutionsQuery,
    options?: CallOptions,
  ): Promise<Result<Page<Execution>>>;
}
