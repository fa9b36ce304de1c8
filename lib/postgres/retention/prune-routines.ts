import * as result from '../connection/result.js';
import { PLAN_EACH_CALL, Routine, sql } from '../connection/routine.js';
import { dueReport } from '../lessons/forget.js';
import { dueFacts, dueRule } from '../rules/forget.js';
import { isAbandoned } from './abandoned-runs.js';
import { dueCue, dueExecution, dueLeftovers, endedBefore, unusedReasonlet } from './due.js';

const CUTOFFS = {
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
export type Place = result.Parsed<typeof place>;
const batch = result.row({ counts, room: number, next: result.nullable(place) });

/** Fills one batch with the kinds in turn, from `_kind` on. */
export const pruneBatchRoutine = new Routine({
  name: 'prune_batch',
  parameters: { scope: 'text', ...CUTOFFS, batchSize: 'integer', kind: 'integer', after: 'jsonb' },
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
      room: 'room',
      next: 'stopped_at',
    })};`,
});

/** A prune cancels abandoned runs first, which makes them due. */
function dueOrAbandoned(isDue: typeof dueExecution, cutoff: string): string {
  return sql`(
    SELECT id FROM mnemosyne.executions e WHERE scope = _scope AND ${isDue('e', cutoff)}
    UNION ALL
    SELECT execution_id FROM mnemosyne.open_runs o
    WHERE scope = _scope AND ${isAbandoned('o', cutoff)})`;
}

export const countDueRoutine = new Routine({
  name: 'count_due',
  parameters: { scope: 'text', ...CUTOFFS },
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
        SELECT count(*) FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id))), 0)`,
      inputs: sql`coalesce(sum((
        SELECT count(*) FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id))), 0)`,
    })}
    INTO leftovers FROM ${dueOrAbandoned(dueLeftovers, '_leftovers_ended_before')} e;

    SELECT count(*) INTO executions
    FROM ${dueOrAbandoned(dueExecution, '_executions_ended_before')} e;

    SELECT count(*) INTO cues FROM mnemosyne.cues c
    WHERE scope = _scope AND ${dueCue('c', '_cues_created_before')};

    IF _reasonlets_unused_since IS NOT NULL THEN
      WITH RECURSIVE kept AS (
        SELECT id FROM mnemosyne.reasonlets r
        WHERE scope = _scope
          AND NOT (${unusedReasonlet('r', '_reasonlets_unused_since', 'runs_due_before')})
        UNION
        SELECT (SELECT parent_id FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, kept.id))
        FROM kept
      )
      SELECT (SELECT count(*) FROM mnemosyne.reasonlets WHERE scope = _scope)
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
        WHERE scope = _scope AND ${dueReport('r', '_cues_created_before')})`,
    })};`,
});

/** For each table, a condition that all its due rows meet, and that needs no other table. */
const MAY_BE_DUE = {
  open_runs: isAbandoned('t', 'greatest(_leftovers_ended_before, _executions_ended_before)'),
  executions: sql`(${dueLeftovers('t', '_leftovers_ended_before')})
    OR (${endedBefore('t', '_executions_ended_before')})`,
  cues: dueCue('t', '_cues_created_before'),
  reasonlets: sql`NOT t.authored AND t.created_at < _reasonlets_unused_since`,
  lesson_reports: dueReport('t', '_cues_created_before'),
  run_facts: dueFacts('t', '_cues_created_before'),
  rules: dueRule('t', '_cues_created_before'),
};

export const dueScopesRoutine = new Routine({
  name: 'list_scopes_to_prune',
  parameters: CUTOFFS,
  returns: result.list(result.text),
  access: 'read',
  slow: true,
  settings: { ...PLAN_EACH_CALL, enable_seqscan: 'on' },
  body: sql`
    -- Reads all scopes.
    RETURN array_to_json(ARRAY(
      ${Object.entries(MAY_BE_DUE)
        .map(([table, due]) => sql`SELECT DISTINCT scope FROM mnemosyne.${table} t WHERE ${due}`)
        .join('\nUNION\n')}
      ORDER BY scope));`,
});

export const routines = [pruneBatchRoutine, countDueRoutine, dueScopesRoutine];
