import { digestOf } from '../../model/json.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { RECORD_COLUMNS } from '../impact/record-columns.js';
import { executionJson, executionResult, isSpent } from '../shared/execution-rows.js';
import { columnsOf } from '../shared/stored-fields.js';
import { EXECUTION_REF } from './read.js';

/*
 * An agent's run before its verdict is an active execution, whose position holds all that is known
 * of it. Writers name the revision that they read. Once the run has ended, `verdict_due_at` is its
 * lease: the time from which any replica may ask for the verdict.
 */

/** The `request_digest` of an agent's task, which tells it from an execution of the host's. */
export const TASK_DIGEST = digestOf(['task']);

const revisionOf = (position: string) => sql`extract(epoch FROM ${position}.updated_at)::text`;
const inMilliseconds = (ms: string) => sql`clock_timestamp() + ${ms} * interval '1 millisecond'`;

const payload = result.nullable(result.text);
const savedRun = result.row({
  execution: executionResult,
  isTask: result.boolean,
  question: payload,
  state: payload,
  revision: result.optional(result.text),
});
const lookUp = result.row({
  now: result.time,
  wasPruned: result.boolean,
  run: result.optional(savedRun),
});

export const readRoutine = new Routine({
  name: 'read_agent_run',
  parameters: { ...EXECUTION_REF, keyDigests: 'text[]' },
  returns: lookUp,
  access: 'read',
  declare: sql`
    found_id uuid := _execution_id;
    digest text;
    was_pruned boolean := false;
    run json;`,
  body: sql`
    FOREACH digest IN ARRAY _key_digests LOOP
      SELECT id INTO found_id FROM mnemosyne.executions
      WHERE (key_digest, scope) = (digest, _scope) AND resumable;
      was_pruned := ${isSpent('_scope', 'digest')};
      EXIT WHEN found_id IS NOT NULL OR was_pruned;
    END LOOP;

    SELECT ${savedRun.of({
      execution: executionJson('e'),
      isTask: 'e.resumable',
      question: sql`CASE WHEN e.status = 'active' THEN e.question END`,
      state: 'p.position',
      revision: revisionOf('p'),
    })}
    INTO run FROM mnemosyne.executions e
    LEFT JOIN mnemosyne.positions p
      ON (p.scope, p.execution_id) = (_scope, found_id) AND e.status = 'active'
    WHERE (e.scope, e.id) = (_scope, found_id);
    RETURN ${lookUp.of({ now: 'clock_timestamp()', wasPruned: 'was_pruned', run: 'run' })};`,
});

/** Locks an active run. False if it is gone, has finished, or has a later revision than this one. */
const lockRevision = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_agent_run(_scope text, _id uuid, _revision text)
  RETURNS boolean LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM FROM mnemosyne.executions
    WHERE (scope, id) = (_scope, _id) AND status = 'active' FOR NO KEY UPDATE;
    RETURN FOUND AND EXISTS (
      SELECT FROM mnemosyne.positions p WHERE (scope, execution_id) = (_scope, _id)
        AND (_revision IS NULL OR _revision = ${revisionOf('p')}));
  END $$;`;

export const saveRoutine = new Routine({
  name: 'save_agent_run',
  parameters: {
    ...EXECUTION_REF,
    revision: 'text',
    run: 'jsonb',
    state: 'text',
    hasEnded: 'boolean',
    lessons: 'jsonb',
    leaseMs: 'float8',
  },
  returns: result.boolean,
  access: 'write',
  dated: true,
  declare: sql`
    run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);
    gains_subject boolean;`,
  body: sql`
    PERFORM mnemosyne.refuse_if_erased(_scope, run.subject_id, _began_at);
    run.verdict_due_at := ${inMilliseconds('_lease_ms')};

    IF _revision IS NULL THEN
      -- In one snapshot, since the insert would wait for a prune and then find the key free.
      IF EXISTS (SELECT FROM mnemosyne.executions WHERE (key_digest, scope) = (run.key_digest, _scope))
         OR ${isSpent('_scope', 'run.key_digest')} THEN
        RETURN 'false';
      END IF;
      run.started_at := clock_timestamp();
      IF mnemosyne.insert_executions(run) = 0 THEN
        RETURN 'false';
      END IF;
      INSERT INTO mnemosyne.positions (scope, execution_id, next_ordinal, updated_at, position)
      VALUES (_scope, _execution_id, 0, run.started_at, _state);
      PERFORM mnemosyne.learn_lessons(run, _lessons);
      RETURN 'true';
    ELSIF NOT mnemosyne.lock_agent_run(_scope, _execution_id, _revision) THEN
      RETURN 'false';
    END IF;

    SELECT subject_id IS NULL AND run.subject_id IS NOT NULL INTO gains_subject
    FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id);
    -- The subject changes with all that is encoded for it, so a codec can have a key for each.
    UPDATE mnemosyne.executions
    SET subject_id = run.subject_id, question = run.question,
        request_digest = coalesce(run.request_digest, request_digest),
        (${columnsOf(RECORD_COLUMNS)})
      = (${columnsOf(RECORD_COLUMNS, 'run')}),
        verdict_due_at = CASE WHEN _has_ended THEN coalesce(run.verdict_due_at, verdict_due_at) END
    WHERE (scope, id) = (_scope, _execution_id);
    UPDATE mnemosyne.positions
    SET position = _state, next_ordinal = 0,
        updated_at = greatest(clock_timestamp(), updated_at + interval '1 microsecond')
    WHERE (scope, execution_id) = (_scope, _execution_id);
    -- A task that release 0.1.0 began has an input log, which the state now replaces.
    DELETE FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, _execution_id);

    PERFORM mnemosyne.learn_lessons(run, _lessons);
    IF gains_subject THEN
      PERFORM mnemosyne.claim_lesson_reports(run);
    END IF;
    RETURN 'true';`,
});

export const discardRoutine = new Routine({
  name: 'discard_agent_run',
  parameters: { ...EXECUTION_REF, revision: 'text' },
  returns: result.boolean,
  access: 'write',
  body: sql`
    IF NOT mnemosyne.lock_agent_run(_scope, _execution_id, _revision) THEN
      RETURN 'false';
    END IF;
    DELETE FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id);
    RETURN 'true';`,
});

export const leaseRoutine = new Routine({
  name: 'lease_agent_run',
  parameters: { ...EXECUTION_REF, leaseMs: 'float8' },
  returns: result.nothing,
  access: 'write',
  body: sql`
    UPDATE mnemosyne.executions SET verdict_due_at = ${inMilliseconds('_lease_ms')}
    WHERE (scope, id) = (_scope, _execution_id) AND verdict_due_at IS NOT NULL;
    RETURN NULL;`,
});

const dueRun = result.row({ scope: result.text, executionId: result.text, savedAt: result.time });

export type DueRun = result.Parsed<typeof dueRun>;

/** Takes the lease of the runs that have been due longest. A null scope is every scope. */
export const claimRoutine = new Routine({
  name: 'claim_agent_runs',
  parameters: { scope: 'text', source: 'text', leaseMs: 'float8', limit: 'integer' },
  returns: result.list(dueRun),
  access: 'maintain',
  settings: { enable_sort: 'off' },
  declare: sql`
    due record;
    claimed json[] := '{}';`,
  body: sql`
    FOR due IN
      SELECT scope, id FROM mnemosyne.executions
      WHERE verdict_due_at <= statement_timestamp()
        AND source = _source AND (_scope IS NULL OR scope = _scope)
      ORDER BY verdict_due_at LIMIT _limit FOR NO KEY UPDATE SKIP LOCKED
    LOOP
      UPDATE mnemosyne.executions SET verdict_due_at = ${inMilliseconds('_lease_ms')}
      WHERE (scope, id) = (due.scope, due.id);
      claimed := claimed || ${dueRun.of({
        scope: 'due.scope',
        executionId: 'due.id',
        savedAt: sql`coalesce((
        SELECT updated_at FROM mnemosyne.positions
        WHERE (scope, execution_id) = (due.scope, due.id)), 'epoch')`,
      })};
    END LOOP;
    RETURN array_to_json(claimed);`,
});

/** Deletes what was kept for the verdict, the answer above all. The caller has locked the run. */
const endWait = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.end_wait_for_verdict(_scope text, _id uuid)
  RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    DELETE FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, _id);
    UPDATE mnemosyne.executions SET verdict_due_at = NULL, has_leftovers = question IS NOT NULL
    WHERE (scope, id) = (_scope, _id);
  END $$;`;

/** Takes a task that was completed since a given time off its Reasonlet. It keeps its verdict. */
export const unlearnRoutine = new Routine({
  name: 'unlearn_task',
  parameters: { ...EXECUTION_REF, since: 'timestamptz' },
  returns: result.nothing,
  access: 'write',
  declare: sql`run mnemosyne.executions;`,
  body: sql`
    run := mnemosyne.lock_execution(_scope, _execution_id);
    IF run.reasonlet_id IS NOT NULL AND run.ended_at >= _since THEN
      UPDATE mnemosyne.executions SET reasonlet_id = NULL, run_number = NULL
      WHERE (scope, id) = (_scope, _execution_id);
      PERFORM mnemosyne.count_run(run, mnemosyne.verdict_letter(run), '-');
      PERFORM mnemosyne.revise_cue(run, false);
    END IF;
    RETURN NULL;`,
});

export const secretRoutine = new Routine({
  name: 'read_sealing_secret',
  parameters: {},
  returns: result.text,
  access: 'read',
  body: sql`RETURN (SELECT to_json(value) FROM mnemosyne.settings WHERE key = 'sealing_secret');`,
});

export const routines = [
  unlearnRoutine,
  secretRoutine,
  readRoutine,
  lockRevision,
  saveRoutine,
  discardRoutine,
  leaseRoutine,
  claimRoutine,
  endWait,
];
