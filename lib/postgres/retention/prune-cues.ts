import { sql } from '../connection/routine.js';
import { lockedAll, LOWEST_UUID, pruning } from './batches.js';
import { dueCue } from './due.js';

/** Locks the vectors that `filter` selects, and their sketches. False if any is held. */
export function lockedVectors(filter: string): string {
  const vectors = sql`mnemosyne.cue_vectors v WHERE ${filter}`;
  const sketch = sql`
    mnemosyne.cue_sketches
    WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, v.reasonlet_id, v.generation, v.cue_id)`;
  return sql`
    ${lockedAll(vectors)} AND (SELECT bool_and(${lockedAll(sketch)}) FROM ${vectors}) IS NOT FALSE`;
}

const pruneCues = pruning({
  table: 'cues',
  row: 'c',
  key: [
    ['reasonlet_id', 'uuid', LOWEST_UUID],
    ['id', 'bigint', '0'],
  ],
  due: sql`${dueCue('c', '_cutoff')}
    AND ${lockedVectors('(scope, reasonlet_id, cue_id) = (_scope, c.reasonlet_id, c.id)')}`,
});

export const routines = [pruneCues];
