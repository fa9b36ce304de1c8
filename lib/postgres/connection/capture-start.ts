import { MnemosyneException } from '../../model/result.js';
import { ErasedSince } from './errors.js';
import { sql } from './sql.js';

/*
 * An erase refuses the captures that began before it. The erase is dated by the server's clock and
 * the capture by ours, and a statement may take any time to arrive. So the server is never told a
 * later start than the true one.
 */

/** PgBouncer holds a query back for up to two minutes by default, even once we have given up. */
const LONGEST_POOLER_WAIT_MS = 180_000;
/** If this many tries leave open whether the capture or the erase came first, it is refused. */
const MOST_TRIES = 10;

/** The earliest time at which a capture can have begun. With neither, no erase refuses it. */
export interface CaptureStart {
  /** Counted back from the statement's arrival. */
  ageMs?: number;
  /** Since the epoch, by the server's clock. */
  beganAtMs?: number;
}

export const START_PARAMETERS = ['_age_ms float8', '_began_at_ms float8'];
export const START_DECLARATION = sql`
  _began_at timestamptz := coalesce(
    to_timestamp(_began_at_ms / 1000), statement_timestamp() - _age_ms * interval '1 millisecond');`;

/**
 * Sends a capture with a worst-case age, which needs no shared clock. If an erase within that age
 * refuses it, the error has the server's time, and the next try is dated exactly by that.
 */
export async function sendDated<T>(
  { startedAt, timeoutMs }: { startedAt: number; timeoutMs: number },
  send: (start: CaptureStart) => Promise<T>,
): Promise<T> {
  const age = () => performance.now() - startedAt;
  // A reading of `Date.now()` lies in the future on this scale, and would pass every erase.
  if (!Number.isFinite(age()) || age() < 0) {
    throw new MnemosyneException('Validation', 'startedAt: must be a reading of performance.now()');
  }
  // The time-out applies to the turn on a shared connection, and again to the statement.
  let start: CaptureStart = { ageMs: age() + 2 * timeoutMs + LONGEST_POOLER_WAIT_MS };
  for (let tries = 1; ; tries++) {
    const ageWhenSent = age();
    try {
      return await send(start);
    } catch (error) {
      if (!(error instanceof ErasedSince)) throw error;
      const { erasedAtMs, refusedAtMs } = error;
      const surelyBefore = refusedAtMs - ageWhenSent <= erasedAtMs;
      if (surelyBefore || tries === MOST_TRIES) throw error;
      start = { beganAtMs: refusedAtMs - age() };
    }
  }
}
