import { randomUUID } from 'node:crypto';
import { digestOf } from '../../model/json.js';
import { DRAW_BUCKETS } from '../../model/run-record.js';
import type { Draw } from '../../model/run-record.js';
import type { RunInput } from '../agent.types.js';

/**
 * Puts a run in a group by a hash, so replicas agree without asking each other. The hash covers the
 * holdout, so a new one draws afresh, and nobody's earlier group carries over into the comparison.
 */
export function drawFor(input: RunInput, source: string, holdout: number): Draw {
  const { by, key } = unitOf(input, source);
  const unit = [input.scope, by, ...key];
  return {
    group: toFraction([...unit, holdout]) < holdout ? 'without' : 'withMemory',
    holdout,
    by,
    bucket: Math.floor(toFraction(unit) * DRAW_BUCKETS),
  };
}

function unitOf({ task, subjectId, runId }: RunInput, source: string) {
  if (task !== undefined) return { by: 'task', key: [source, task] } as const;
  if (subjectId !== undefined) return { by: 'subject', key: [subjectId] } as const;
  return { by: 'run', key: [runId ?? randomUUID()] } as const;
}

/** Uniform from 0 up to, but never at, 1. */
export function toFraction(key: unknown[]): number {
  return parseInt(digestOf(key).slice(0, 12), 16) / 2 ** 48;
}

/** Under a holdout every run is recorded, since leaving some out could favour a group. */
export function isUnderHoldout(draw: Draw | undefined): boolean {
  return draw !== undefined && draw.holdout > 0;
}
