import { randomBytes } from 'node:crypto';
import type { Dated } from '../../agent/capture/gate.js';
import { digestOf } from '../../model/json.js';
import { MnemosyneException } from '../../model/result.js';
import type { Turn } from '../../transcript/transcript.js';

/**
 * The time at which the run began, a random part, and four digits by which the message that it began
 * with can be told from the others. It is short, since a model copies it.
 */
export const RUN_ID = /^[0-9a-z]{8,9}-[0-9a-f]{16}$/;
const MESSAGE_DIGITS = 4;

/** The erase of a scope is remembered for this long, so it could not stop an older run's report. */
const RUN_LIFETIME_MS = 24 * 60 * 60 * 1000;

const endedBy = (start: string, { question }: Turn) =>
  start + digestOf([start, question]).slice(0, MESSAGE_DIGITS);

export function newRunId(turns: Turn[]): string {
  return endedBy(`${Date.now().toString(36)}-${randomBytes(6).toString('hex')}`, turns.at(-1)!);
}

/** Throws if the run has expired. `startedAt` is on the scale of `performance.now()`. */
export function timesOf(runId: string): { startedAt: number; expiresInMs: number } {
  const ageMs = Math.max(Date.now() - parseInt(runId, 36), 0);
  if (ageMs >= RUN_LIFETIME_MS) {
    throw new MnemosyneException('Validation', 'runId: is over a day old, so its run has ended');
  }
  return { startedAt: performance.now() - ageMs, expiresInMs: RUN_LIFETIME_MS - ageMs };
}

/** Dates the turns from the one that the run began with, or else the last. The others are history. */
export function withDates(turns: Turn[], runId: string): (Turn & Dated)[] {
  const start = runId.slice(0, -MESSAGE_DIGITS);
  const found = turns.findLastIndex((turn) => endedBy(start, turn) === runId);
  const first = found === -1 ? turns.length - 1 : found;
  const beganAt = parseInt(runId, 36);
  return turns.map((turn, index) => (index < first ? turn : { ...turn, beganAt }));
}
