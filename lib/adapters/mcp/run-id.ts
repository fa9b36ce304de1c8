import { randomBytes } from 'node:crypto';
import { MnemosyneException } from '../../model/result.js';

/** The time at which the run began, and a random part. It is short, since a model copies it. */
export const RUN_ID = /^[0-9a-z]{8,9}-[0-9a-f]{16}$/;

/** An erase is remembered for this long, so it could not stop the report of an older run. */
export const RUN_LIFETIME_MS = 24 * 60 * 60 * 1000;

export function newRunId(): string {
  return `${Date.now().toString(36)}-${randomBytes(8).toString('hex')}`;
}

/** When the run began, on the scale of `performance.now()`. Throws if it has expired. */
export function startOf(runId: string): number {
  const ageMs = Math.max(Date.now() - parseInt(runId, 36), 0);
  if (ageMs < RUN_LIFETIME_MS) return performance.now() - ageMs;
  throw new MnemosyneException('Validation', 'runId: is over a day old, so its run has ended');
}
