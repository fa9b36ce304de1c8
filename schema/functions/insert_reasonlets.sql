CREATE OR REPLACE FUNCTION mnemosyne.insert_reasonlets(_new mnemosyne.reasonlets[], _metrics mnemosyne.metrics[]) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  stored integer;
BEGIN
  WITH created AS (
    INSERT INTO mnemosyne.reasonlets (scope, graph_digest, tools, id, lineage_id, parent_id, version, status, definition_key, created_at, name, renamed_at, intent, graph, recent_steps, authored, inherited, impersonal, source, run_id, subject_id, tags)
    SELECT scope, graph_digest, tools, id, lineage_id, parent_id, version, status, definition_key, created_at, name, renamed_at, intent, graph, recent_steps, authored, inherited, impersonal, source, run_id, subject_id, tags FROM unnest(_new)
    ON CONFLICT DO NOTHING
    RETURNING scope, id, lineage_id
  )
  INSERT INTO mnemosyne.metrics (scope, reasonlet_id, lineage_id, runs, successes, judged_runs, judged_successes, last_executed_at, last_success_at, last_run_number, runs_by_origin, recent_verdicts, recent_run_numbers, has_surplus_runs, last_run_subject, last_success_subject, run_by_several, used_until)
  SELECT created.scope, id, created.lineage_id, runs, successes, judged_runs, judged_successes, last_executed_at, last_success_at, last_run_number, runs_by_origin, recent_verdicts, recent_run_numbers, has_surplus_runs, last_run_subject, last_success_subject, run_by_several, used_until
  FROM created JOIN unnest(_metrics) given ON given.reasonlet_id = created.id;
  GET DIAGNOSTICS stored = ROW_COUNT;
  RETURN stored;
END $$;
