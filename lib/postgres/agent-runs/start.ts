import type { Provenance } from '../../model/execution.js';
import { check } from '../../model/fields.js';
import { digestOf } from '../../model/json.js';
import { runRecordSchema } from '../../model/run-record.js';
import type { RunRecord } from '../../model/run-record.js';
import type { ExecutionRef } from '../../store/store.types.js';
import { sql } from '../connection/routine.js';
import { recordColumns } from '../impact/record-columns.js';
import { isSpent } from '../shared/execution-rows.js';
import { provenanceColumns } from '../shared/reasonlet-rows.js';

/** Adds an active execution. False if its id or its key is taken. */
const startAgentRun = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.start_agent_run(_scope text, _run jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);
  BEGIN
    -- In one snapshot, since the insert would wait for a prune and then find the key free.
    IF EXISTS (SELECT FROM mnemosyne.executions WHERE (key_digest, scope) = (run.key_digest, _scope))
       OR ${isSpent('_scope', 'run.key_digest')} THEN
      RETURN false;
    END IF;
    -- A run that was given up as idle may end after all, and must not count twice.
    PERFORM FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.id) AND status = 'cancelled'
    FOR UPDATE;
    IF FOUND THEN
      PERFORM mnemosyne.detach_children(_scope, run.id);
      DELETE FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.id);
    END IF;
    run.status := 'active';
    run.started_at := least(run.started_at, clock_timestamp());
    RETURN mnemosyne.insert_executions(run) = 1;
  END $$;`;

export const routines = [startAgentRun];

export const checkedRecordColumns = (record?: RunRecord) =>
  record && recordColumns(check(runRecordSchema, record));

export function runColumns(run: ExecutionRef & { provenance: Provenance; key?: string }) {
  const { scope, executionId, provenance, key } = run;
  const digest = key && digestOf(key);
  const keyColumns = digest && { resumable: true, key_digest: digest, request_digest: digest };
  return { scope, id: executionId, ...provenanceColumns(provenance), ...keyColumns };
}
