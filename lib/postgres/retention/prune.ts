import { attempt, MnemosyneException } from '../../model/result.js';
import type { MnemosyneError } from '../../model/result.js';
import type { CheckedPrunePolicy, PruneCounts, PruneReport } from '../../model/retention.js';
import type { CallOptions } from '../../store/call-options.js';
import * as result from '../connection/result.js';
import { PLAN_EACH_CALL, Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { dueReport } from '../lessons/forget.js';
import { isAbandoned } from './abandoned-runs.js';
import { dueCue, dueExecution, dueLeftovers, unusedReasonlet } from './due.js';

const POLICY_PARAMETERS = {
  scope: 'text',
  leftoversEndedBefore: 'timestamptz',
  executionsEndedBefore: 'timestamptz',
  cuesCreatedBefore: 'timestamptz',
  reasonletsUnusedSince: 'timestamptz',
} as const;

const { number } = result;
const leftovers = result.row({ executions: number, positions: number, inputs: number });
const counts = result.row({
  leftovers,
  executions: number,
  cues: number,
  reasonlets: number,
  lessonReports: number,
});
/** Where a full batch stopped: the number of the kind, and the key of its last row. */
const place = result.row({ kind: number, after: result.document<object | null>() });
type Place = result.Parsed<typeof place>;
const batch = result.row({ counts, next: result.nullable(place) });

/** Fills one batch with the kinds in turn, from `_kind` on. */
const pruneBatchRoutine = new Routine({
  name: 'prune_batch',
  parameters: { ...POLICY_PARAMETERS, batchSize: 'integer', kind: 'integer', after: 'jsonb' },
  returns: batch,
  access: 'maintain',
  slow: true,
  settings: { enable_sort: 'off', enable_incremental_sort: 'off' },
  declare: sql`
    cutoffs timestamptz[] := ARRAY[
      greatest(_leftovers_ended_before, _executions_ended_before),
      _leftovers_ended_before, _executions_ended_before, _cues_created_before,
      _reasonlets_unused_since, _cues_created_before, _cues_created_before, _cues_created_before];
    room integer := _batch_size;
    after jsonb := _after;
    taken integer;
    taken_by_kind integer[] := '{0, 0, 0, 0, 0, 0}';
    positions bigint := 0;
    inputs bigint := 0;
    stopped_at json;`,
  body: sql`
    FOR kind IN _kind .. 8 LOOP
      CONTINUE WHEN cutoffs[kind] IS NULL;
      CASE kind
        WHEN 1 THEN
          taken := mnemosyne.cancel_abandoned_runs(_scope, cutoffs[kind], room);
        WHEN 2 THEN
          SELECT * INTO after, taken, positions, inputs
          FROM mnemosyne.prune_leftovers(_scope, cutoffs[kind], room, after);
        WHEN 3 THEN
          SELECT * INTO after, taken FROM mnemosyne.prune_executions(_scope, cutoffs[kind], room, after);
        WHEN 4 THEN
          SELECT * INTO after, taken FROM mnemosyne.prune_cues(_scope, cutoffs[kind], room, after);
        WHEN 5 THEN
          SELECT * INTO after, taken FROM mnemosyne.prune_reasonlets(_scope, cutoffs[kind], room, after);
        WHEN 6 THEN
          SELECT * INTO after, taken
          FROM mnemosyne.prune_lesson_reports(_scope, cutoffs[kind], room, after);
        WHEN 7 THEN
          SELECT * INTO after, taken FROM mnemosyne.prune_run_facts(_scope, cutoffs[kind], room, after);
        WHEN 8 THEN
          SELECT * INTO after, taken FROM mnemosyne.prune_rules(_scope, cutoffs[kind], room, after);
      END CASE;

      taken_by_kind[kind] := taken;
      room := room - taken;
      IF room = 0 THEN
        stopped_at := ${place.of({ kind: 'kind', after: 'after' })};
        EXIT;
      END IF;
      after := NULL;
    END LOOP;

    IF room > 0 THEN
      PERFORM mnemosyne.drop_old_markers();
    END IF;
    RETURN ${batch.of({
      counts: counts.of({
        leftovers: leftovers.of({
          executions: 'taken_by_kind[2]',
          positions: 'positions',
          inputs: 'inputs',
        }),
        executions: 'taken_by_kind[3]',
        cues: 'taken_by_kind[4]',
        reasonlets: 'taken_by_kind[5]',
        lessonReports: 'taken_by_kind[6]',
      }),
      next: 'stopped_at',
    })};`,
});

/** A prune cancels abandoned runs first, which makes them due. */
function dueOrAbandoned(isDue: typeof dueExecution, scope: string, cutoff: string): string {
  const isInScope = sql`(${scope} IS NULL OR scope = ${scope})`;
  return sql`(
    SELECT scope, id FROM mnemosyne.executions e WHERE ${isInScope} AND ${isDue('e', cutoff)}
    UNION ALL
    SELECT scope, execution_id FROM mnemosyne.open_runs o
    WHERE ${isInScope} AND ${isAbandoned('o', cutoff)})`;
}

const countDueRoutine = new Routine({
  name: 'count_due',
  parameters: POLICY_PARAMETERS,
  returns: counts,
  access: 'read',
  slow: true,
  settings: PLAN_EACH_CALL,
  declare: sql`
    leftovers json;
    executions bigint;
    cues bigint;
    reasonlets bigint := 0;
    -- By the time a prune comes to the Reasonlets, it has deleted the executions that were due.
    runs_due_before timestamptz := greatest(_reasonlets_unused_since, _executions_ended_before);`,
  body: sql`
    SELECT ${leftovers.of({
      executions: 'count(*)',
      positions: sql`coalesce(sum((
        SELECT count(*) FROM mnemosyne.positions WHERE (scope, execution_id) = (e.scope, e.id))), 0)`,
      inputs: sql`coalesce(sum((
        SELECT count(*) FROM mnemosyne.inputs WHERE (scope, execution_id) = (e.scope, e.id))), 0)`,
    })}
    INTO leftovers FROM ${dueOrAbandoned(dueLeftovers, '_scope', '_leftovers_ended_before')} e;

    SELECT count(*) INTO executions
    FROM ${dueOrAbandoned(dueExecution, '_scope', '_executions_ended_before')} e;

    SELECT count(*) INTO cues FROM mnemosyne.cues c
    WHERE (_scope IS NULL OR scope = _scope) AND ${dueCue('c', '_cues_created_before')};

    IF _reasonlets_unused_since IS NOT NULL THEN
      WITH RECURSIVE kept AS (
        SELECT scope, id FROM mnemosyne.reasonlets r
        WHERE (_scope IS NULL OR scope = _scope)
          AND NOT (${unusedReasonlet('r', '_reasonlets_unused_since', 'runs_due_before')})
        UNION
        SELECT scope, (SELECT parent_id FROM mnemosyne.reasonlets
                       WHERE (scope, id) = (kept.scope, kept.id))
        FROM kept
      )
      SELECT (SELECT count(*) FROM mnemosyne.reasonlets WHERE _scope IS NULL OR scope = _scope)
             - count(id)
      INTO reasonlets FROM kept;
    END IF;

    RETURN ${counts.of({
      leftovers: 'leftovers',
      executions: 'executions',
      cues: 'cues',
      reasonlets: 'reasonlets',
      lessonReports: sql`(
        SELECT count(*) FROM mnemosyne.lesson_reports r
        WHERE (_scope IS NULL OR scope = _scope) AND ${dueReport('r', '_cues_created_before')})`,
    })};`,
});

export const routines = [pruneBatchRoutine, countDueRoutine];

const NOTHING: PruneCounts = {
  leftovers: { executions: 0, positions: 0, inputs: 0 },
  executions: 0,
  cues: 0,
  reasonlets: 0,
};

function add(a: PruneCounts, b: PruneCounts): PruneCounts {
  const lessonReports = (a.lessonReports ?? 0) + (b.lessonReports ?? 0);
  return {
    leftovers: {
      executions: a.leftovers.executions + b.leftovers.executions,
      positions: a.leftovers.positions + b.leftovers.positions,
      inputs: a.leftovers.inputs + b.leftovers.inputs,
    },
    executions: a.executions + b.executions,
    cues: a.cues + b.cues,
    reasonlets: a.reasonlets + b.reasonlets,
    ...(lessonReports > 0 && { lessonReports }),
  };
}

export async function prune(
  { database }: Context,
  policy: CheckedPrunePolicy,
  options?: CallOptions,
): Promise<PruneReport> {
  let pruned = NOTHING;

  /** Gives whether more is due. */
  async function pruneScope(scope: string | undefined): Promise<boolean> {
    if (policy.dryRun) {
      pruned = add(pruned, await database.call(countDueRoutine, { ...policy, scope }, options));
      return false;
    }
    let next: Place | null = { kind: 1, after: null };
    do {
      const args: CheckedPrunePolicy & Place = { ...policy, ...next, scope };
      const done = await database.call(pruneBatchRoutine, args, options);
      pruned = add(pruned, done.counts);
      next = done.next;
      await policy.onProgress?.(pruned);
    } while (next && !policy.singleBatch);
    return next !== null;
  }

  // A tenant whose database is down must not keep the later ones from being pruned.
  let failure: MnemosyneError | undefined;
  let more = false;
  for (const scope of policy.scope === undefined
    ? await database.scopes(options)
    : [policy.scope]) {
    const outcome = await attempt(() => pruneScope(scope));
    if (!outcome.ok) failure ??= outcome.error;
    else if ((more = outcome.value)) break;
  }
  if (!failure) return { ...pruned, more };
  throw new MnemosyneException(failure.code, failure.message, { ...failure.detail, pruned });
}
