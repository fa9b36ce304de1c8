import { attempt, MnemosyneException } from '../../model/result.js';
import type { CheckedPrunePolicy, PruneCounts, PruneReport } from '../../model/retention.js';
import type { CallOptions } from '../../store/call-options.js';
import { PLAN_EACH_CALL, Routine, snakeCase, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { dueCue, dueExecution, dueLeftovers, unusedReasonlet } from './due.js';

/** In the order in which they are pruned. */
const KINDS = [
  { name: 'leftovers', cutoff: 'leftoversEndedBefore' },
  { name: 'executions', cutoff: 'executionsEndedBefore' },
  { name: 'cues', cutoff: 'cuesCreatedBefore' },
  { name: 'reasonlets', cutoff: 'reasonletsUnusedSince' },
] as const;

const POLICY_PARAMETERS = {
  scope: 'text',
  leftoversEndedBefore: 'timestamptz',
  executionsEndedBefore: 'timestamptz',
  cuesCreatedBefore: 'timestamptz',
  reasonletsUnusedSince: 'timestamptz',
} as const;

/** Fills one batch with the kinds in turn, from `_kind` on. */
const pruneBatchRoutine = new Routine({
  name: 'prune_batch',
  parameters: { ...POLICY_PARAMETERS, batchSize: 'integer', kind: 'integer', after: 'jsonb' },
  access: 'maintain',
  slow: true,
  settings: { enable_sort: 'off' },
  declare: sql`
    room integer := _batch_size;
    pruned jsonb;
    counts jsonb := '{}';`,
  body: sql`
    ${KINDS.map(({ name, cutoff }, kind) => {
      const before = `_${snakeCase(cutoff)}`;
      return sql`
        IF ${before} IS NOT NULL AND _kind <= ${kind} THEN
          pruned := to_jsonb(mnemosyne.prune_${name}(
            _scope, ${before}, room, CASE WHEN _kind = ${kind} THEN _after END));
          counts := counts || jsonb_build_object('${name}', pruned - 'resume_after');
          room := room - (pruned -> 'taken')::integer;
          IF room = 0 THEN
            RETURN json_build_array(
              counts, json_build_object('kind', ${kind}, 'after', pruned -> 'resume_after'));
          END IF;
        END IF;`;
    }).join('')}
    IF _scope IS NULL THEN
      PERFORM mnemosyne.drop_old_markers();
    END IF;
    RETURN json_build_array(counts, NULL);`,
});

const inScope = (row: string) => sql`(_scope IS NULL OR ${row}.scope = _scope)`;
const countOwn = (table: string) => sql`
  coalesce(sum((SELECT count(*) FROM mnemosyne.${table}
                WHERE (scope, execution_id) = (e.scope, e.id))), 0)`;

/** By the time a prune comes to the Reasonlets, it has deleted the executions that were due. */
const UNUSED_BY_THEN = unusedReasonlet(
  '_reasonlets_unused_since',
  'greatest(_reasonlets_unused_since, _executions_ended_before)',
);

const countDueRoutine = new Routine({
  name: 'count_due',
  parameters: POLICY_PARAMETERS,
  access: 'read',
  slow: true,
  settings: PLAN_EACH_CALL,
  body: sql`
    RETURN json_build_object(
      'leftovers', (
        SELECT json_build_object(
          'executions', count(*), 'positions', ${countOwn('positions')}, 'inputs', ${countOwn('inputs')})
        FROM mnemosyne.executions e
        WHERE ${inScope('e')} AND ${dueLeftovers('_leftovers_ended_before')}),
      'executions', (
        SELECT count(*) FROM mnemosyne.executions e
        WHERE ${inScope('e')} AND ${dueExecution('_executions_ended_before')}),
      'cues', (
        SELECT count(*) FROM mnemosyne.cues c
        WHERE ${inScope('c')} AND ${dueCue('_cues_created_before')}),
      'reasonlets', CASE WHEN _reasonlets_unused_since IS NULL THEN 0 ELSE (
        WITH RECURSIVE kept AS (
          SELECT scope, id FROM mnemosyne.reasonlets r
          WHERE ${inScope('r')} AND NOT (${UNUSED_BY_THEN})
          UNION
          SELECT scope, (SELECT parent_id FROM mnemosyne.reasonlets
                         WHERE (scope, id) = (kept.scope, kept.id))
          FROM kept
        )
        SELECT (SELECT count(*) FROM mnemosyne.reasonlets r WHERE ${inScope('r')}) - count(id)
        FROM kept) END);`,
});

export const routines = [pruneBatchRoutine, countDueRoutine];

interface Place {
  kind: number;
  after?: object;
}

type BatchCounts = Partial<
  Record<(typeof KINDS)[number]['name'], { taken: number; positions?: number; inputs?: number }>
>;

function add(totals: PruneCounts, batch: BatchCounts): PruneCounts {
  return {
    leftovers: {
      executions: totals.leftovers.executions + (batch.leftovers?.taken ?? 0),
      positions: totals.leftovers.positions + (batch.leftovers?.positions ?? 0),
      inputs: totals.leftovers.inputs + (batch.leftovers?.inputs ?? 0),
    },
    executions: totals.executions + (batch.executions?.taken ?? 0),
    cues: totals.cues + (batch.cues?.taken ?? 0),
    reasonlets: totals.reasonlets + (batch.reasonlets?.taken ?? 0),
  };
}

export async function prune(
  { database }: Context,
  policy: CheckedPrunePolicy,
  options?: CallOptions,
): Promise<PruneReport> {
  if (policy.dryRun) {
    const due = (await database.call(countDueRoutine, policy, options)) as PruneCounts;
    return { ...due, more: false };
  }

  const leftovers = { executions: 0, positions: 0, inputs: 0 };
  let pruned: PruneCounts = { leftovers, executions: 0, cues: 0, reasonlets: 0 };
  let place: Place | null = { kind: 0 };
  do {
    const args = { ...policy, ...place };
    const batch = await attempt(() => database.call(pruneBatchRoutine, args, options));
    if (!batch.ok) {
      const { code, message, detail } = batch.error;
      throw new MnemosyneException(code, message, { ...detail, pruned });
    }
    const [counts, next] = batch.value as [BatchCounts, Place | null];
    pruned = add(pruned, counts);
    place = next;
    await policy.onProgress?.(pruned);
  } while (place && !policy.singleBatch);
  return { ...pruned, more: place !== null };
}
