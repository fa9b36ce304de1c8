import type { PruneCounts } from './prune-counts.js';

export type ErrorCode =
  | 'Validation'
  | 'NotFound'
  | 'Conflict'
  | 'InvalidState'
  | 'Unavailable'
  | 'Blocked'
  | 'Unsupported';

export interface ErrorDetail {
  sqlState?: string;
  serverMessage?: string;
  /** A port's provider refused the request, as with status 400 or 401, so a retry cannot pass. */
  permanent?: true;
  /** This instance's options or release do not suit the database, so only another instance can pass. */
  misconfigured?: true;
  /** What the caller gave as `expected` no longer holds, so nothing was changed. */
  stale?: true;
  /** What a failed prune had already deleted. */
  pruned?: PruneCounts;
}

/** An expected failure. It never holds a question, graph, payload, embedding, scope or subject. */
export interface MnemosyneError {
  code: ErrorCode;
  message: string;
  detail?: ErrorDetail;
}

export type Result<T> = { ok: true; value: T } | { ok: false; error: MnemosyneError };

/** A failed {@link Result} in thrown form. */
export class MnemosyneException extends Error {
  override readonly name = 'MnemosyneException';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly detail?: ErrorDetail,
  ) {
    super(message);
  }

  toResult(): Result<never> {
    const { code, message, detail } = this;
    return { ok: false, error: detail ? { code, message, detail } : { code, message } };
  }
}

/** The failure of an instance that cannot work until it is deployed with other options or code. */
export function misconfigured(message: string): MnemosyneException {
  return new MnemosyneException('Unavailable', message, { misconfigured: true });
}

export function isMisconfigured(error: unknown): boolean {
  return error instanceof MnemosyneException && error.detail?.misconfigured === true;
}

/** Whether the same call may succeed later, if need be on another instance. */
export function isRetryable(error: unknown): boolean {
  if (!(error instanceof MnemosyneException) || error.detail?.permanent) return false;
  return error.code === 'Conflict' || error.code === 'Unavailable';
}

/** Gives the value of a result, or throws its error as a {@link MnemosyneException}. */
export function unwrap<T>(result: Result<T>): T {
  if (result.ok) return result.value;
  throw new MnemosyneException(result.error.code, result.error.message, result.error.detail);
}

/** The inverse of {@link unwrap}. Bugs and cancellations still throw. */
export async function attempt<T>(work: () => T | Promise<T>): Promise<Result<T>> {
  try {
    return { ok: true, value: await work() };
  } catch (error) {
    if (error instanceof MnemosyneException) return error.toResult();
    throw error;
  }
}

/** A malformed option throws as a bug. This is for options that are a command's input. */
export function asInputError<T>(check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw new MnemosyneException('Validation', (error as Error).message);
  }
}
