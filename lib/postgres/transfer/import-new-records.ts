import { sql } from '../connection/routine.js';

/**
 * Stores a whole batch in one statement, if none of it needs merging with what the scope holds.
 * Otherwise it stores nothing and gives false, as it does for bad records: taken one at a time, those
 * can be told by their line. So can a parent that comes after its child.
 */
const importNewRecords = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_new_records(
    _scope text, _type text, _rows jsonb, _generation integer, _embeddings vector[], _sketches bit[]
  ) RETURNS boolean LANGUAGE plpgsql AS $$
  DECLARE
    stored integer;
  BEGIN
    IF _type NOT IN ('reasonlet', 'cue', 'execution') OR EXISTS (
      SELECT coalesce(item ->> 'parent_id', item ->> 'parent_execution_id')
      FROM jsonb_array_elements(_rows) item WHERE item ?| '{parent_id, parent_execution_id}'
      INTERSECT SELECT item ->> 'id' FROM jsonb_array_elements(_rows) item
    ) THEN
      RETURN false;
    ELSIF _type = 'cue' THEN
      PERFORM mnemosyne.insert_cues(
        ARRAY(SELECT cue FROM jsonb_populate_recordset(NULL::mnemosyne.cues, _rows) cue),
        _generation, _embeddings, _sketches);
      RETURN true;
    ELSIF _type = 'execution' THEN
      stored := mnemosyne.insert_executions(VARIADIC ARRAY(
        SELECT run FROM jsonb_populate_recordset(NULL::mnemosyne.executions, _rows) run));
    ELSIF EXISTS (SELECT FROM mnemosyne.definitions WHERE scope = _scope)
       OR EXISTS (SELECT FROM mnemosyne.reasonlets WHERE scope = _scope AND inherited) THEN
      RETURN false;
    ELSE
      stored := mnemosyne.insert_reasonlets(
        array_agg(mnemosyne.to_reasonlet_row(_scope, item)), array_agg(mnemosyne.to_metrics_row(item)))
      FROM jsonb_array_elements(_rows) item;
    END IF;

    IF stored < jsonb_array_length(_rows) THEN
      RAISE unique_violation;
    END IF;
    RETURN true;
  EXCEPTION WHEN integrity_constraint_violation OR data_exception THEN
    RETURN false;
  END $$;`;

export const routines = [importNewRecords];
