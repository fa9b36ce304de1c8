import type { EntityManager } from 'typeorm';

export interface CallOptions {
  /** Aborting it stops the query on the server, and the call throws its reason. */
  signal?: AbortSignal;
  /**
   * Joins this manager's transaction, for one more round trip. `null` stays out of the one that
   * `currentManager` gives.
   *
   * Calls and your own queries may share it concurrently, but await an import, an `apply` or a
   * migration first. If one of those fails after anything else ran, your commit throws. On a query
   * runner with no transaction, imports, exports and the migrator borrow a second connection.
   */
  manager?: EntityManager | null;
}

/** Questions with their vectors. */
export type KnownVectors = Map<string, Float32Array>;

/** For calls that embed a question. */
export interface EmbeddingOptions extends CallOptions {
  /** Give a recall and its capture the same map, empty at first, and they embed the question once. */
  vectors?: KnownVectors;
}

/** For calls that store a person's data. */
export interface CaptureOptions extends EmbeddingOptions {
  /**
   * When the work behind this call began, as `performance.now()` gave it. The call is refused if
   * its subject or scope was erased since. Defaults to the time of the call.
   */
  startedAt?: number;
  /** Holds a new Reasonlet for review even if the module's `requireReview` is off. */
  requireReview?: boolean;
  /** The run's errors count only towards lessons that wait for review. `requireReview` implies it. */
  reviewLessons?: boolean;
  /**
   * A question with at least this cosine to a kept cue adds none. The store's default is 0.98, and
   * `ReasonletMemory` calibrates it for the model.
   */
  nearDuplicateSimilarity?: number;
  /**
   * `require` stores nothing unless the evaluator gives a verdict: its failure is `Unavailable`,
   * and its abstention `InvalidState`. `skip` does not ask it. Default `prefer`.
   */
  evaluator?: 'prefer' | 'require' | 'skip';
}

export function withStartTime(options: CaptureOptions = {}): CaptureOptions {
  return { ...options, startedAt: options.startedAt ?? performance.now() };
}
