import { sql } from '../connection/routine.js';
import { RULE_FIELDS } from '../rules/rows.js';
import { columnsOf } from '../shared/stored-fields.js';

/** A rule that the scope holds gains the file's decision on it, if that is the later one. */
const importRule = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_rule(_scope text, _item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    rule mnemosyne.rules := jsonb_populate_record(NULL::mnemosyne.rules, _item);
  BEGIN
    PERFORM mnemosyne.lock_rules(_scope);
    INSERT INTO mnemosyne.rules AS r (scope, ${columnsOf(RULE_FIELDS)})
    VALUES (_scope, ${columnsOf(RULE_FIELDS, 'rule')})
    ON CONFLICT (scope, id) DO UPDATE
    SET origin = excluded.origin, status = excluded.status, decided_at = excluded.decided_at,
        applied = excluded.applied
    WHERE excluded.decided_at > coalesce(r.decided_at, '-infinity');
    RETURN FOUND;
  END $$;`;

/** The run may have been pruned here. */
const importRunFacts = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_run_facts(_scope text, _item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    run mnemosyne.run_facts := jsonb_populate_record(NULL::mnemosyne.run_facts, _item);
  BEGIN
    PERFORM FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.execution_id);
    IF FOUND THEN
      INSERT INTO mnemosyne.run_facts (scope, execution_id, ended_at, trusted, facts)
      VALUES (_scope, run.execution_id, run.ended_at, run.trusted, run.facts) ON CONFLICT DO NOTHING;
    END IF;
    RETURN FOUND;
  END $$;`;

export const routines = [importRule, importRunFacts];
