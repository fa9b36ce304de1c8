CREATE OR REPLACE FUNCTION mnemosyne.insert_executions(VARIADIC _runs mnemosyne.executions[]) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  stored integer;
BEGIN
  -- On Citus, ROW_COUNT would include the rows that met a conflict.
  WITH inserted AS (
    INSERT INTO mnemosyne.executions (
      scope, resumable, has_leftovers, children_pruned, id, reasonlet_id, parent_execution_id, status, started_at, ended_at, run_number, source, run_id, subject_id, tags, agent_success, duration_ms, score, evaluator_success, evaluator_score, human_success, utility, correctness, reusability, comment, question, metadata, result, failure, key_digest, request_digest, receipt, record, holdout, withheld, draw_bucket, errored, tool_calls, tool_errors, model_calls, prefetched_calls, held_calls, tokens, working_ms, advice_given, advice_followed, shown_lessons)
    SELECT scope, resumable IS TRUE, has_leftovers IS TRUE, children_pruned IS TRUE,
           id, reasonlet_id, parent_execution_id, status, started_at, ended_at, run_number, source, run_id, subject_id, tags, agent_success, duration_ms, score, evaluator_success, evaluator_score, human_success, utility, correctness, reusability, comment, question, metadata, result, failure, key_digest, request_digest, receipt, record, holdout, withheld, draw_bucket, errored, tool_calls, tool_errors, model_calls, prefetched_calls, held_calls, tokens, working_ms, advice_given, advice_followed, shown_lessons
    FROM unnest(_runs)
    ON CONFLICT DO NOTHING RETURNING id
  )
  SELECT count(*) INTO stored FROM inserted;
  RETURN stored;
END $$;
