CREATE OR REPLACE FUNCTION mnemosyne.import_execution(_scope text, _item jsonb, _merging boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
  run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _item);
  held mnemosyne.executions;
BEGIN
  SELECT * INTO held FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.id)
  FOR NO KEY UPDATE;

  IF held.status = 'active' AND run.status = 'active' THEN
    -- An agent's task may have gained its subject on either side. That side is the later one.
    IF held.subject_id IS NULL AND run.subject_id IS NOT NULL THEN
      PERFORM mnemosyne.delete_leftovers(_scope, run.id);
      UPDATE mnemosyne.executions SET subject_id = run.subject_id, question = run.question
      WHERE (scope, id) = (_scope, run.id);
    ELSIF held.subject_id IS DISTINCT FROM run.subject_id THEN
      RETURN 'held';
    END IF;
    RETURN 'open';
  ELSIF FOUND AND (held.status IN ('completed', 'cancelled') OR run.status = 'active'
                   OR run.ended_at <= held.ended_at) THEN
    PERFORM mnemosyne.merge_feedback(held, run);
    RETURN 'held';
  END IF;

  -- The parent may have been pruned here.
  IF _merging AND run.parent_execution_id IS NOT NULL THEN
    run.parent_execution_id := (
      SELECT id FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.parent_execution_id));
  END IF;

  IF _item ? 'held' THEN
    run.run_number := NULL;
    IF mnemosyne.verdict_letter(run) <> '-'
       AND (run.ended_at <= (_item ->> 'pruned_until')::timestamptz) IS NOT TRUE THEN
      run.run_number := mnemosyne.count_run(run, '-', mnemosyne.verdict_letter(run));
      UPDATE mnemosyne.metrics
      SET runs_by_origin = coalesce(runs_by_origin, '{}') || jsonb_build_object(
        'importing', coalesce((runs_by_origin -> 'importing')::bigint, 0) + 1)
      WHERE (scope, reasonlet_id) = (_scope, run.reasonlet_id);
    END IF;
  END IF;

  IF held.id IS NULL THEN
    IF mnemosyne.insert_executions(run) = 0 THEN
      RAISE unique_violation;
    END IF;
    RETURN 'added';
  END IF;

  UPDATE mnemosyne.executions
  SET (reasonlet_id, parent_execution_id, status, started_at, ended_at, run_number, source, run_id, subject_id, tags, agent_success, duration_ms, score, evaluator_success, evaluator_score, human_success, utility, correctness, reusability, comment, question, metadata, result, failure, key_digest, request_digest, receipt, resumable, has_leftovers, children_pruned, record, holdout, withheld, draw_bucket, errored, tool_calls, tool_errors, model_calls, prefetched_calls, held_calls, tokens, working_ms, advice_given, advice_followed, shown_lessons) = (run.reasonlet_id, run.parent_execution_id, run.status, run.started_at, run.ended_at, run.run_number, run.source, run.run_id, run.subject_id, run.tags, run.agent_success, run.duration_ms, run.score, run.evaluator_success, run.evaluator_score, run.human_success, run.utility, run.correctness, run.reusability, run.comment, run.question, run.metadata, run.result, run.failure, run.key_digest, run.request_digest, run.receipt, run.resumable, run.has_leftovers, run.children_pruned, run.record, run.holdout, run.withheld, run.draw_bucket, run.errored, run.tool_calls, run.tool_errors, run.model_calls, run.prefetched_calls, run.held_calls, run.tokens, run.working_ms, run.advice_given, run.advice_followed, run.shown_lessons)
  WHERE (scope, id) = (_scope, run.id);
  PERFORM mnemosyne.count_run(held, mnemosyne.verdict_letter(held), '-');
  DELETE FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, run.id);
  IF NOT run.has_leftovers OR held.subject_id IS DISTINCT FROM run.subject_id THEN
    PERFORM mnemosyne.delete_leftovers(_scope, run.id);
  END IF;
  RETURN 'updated';
END $$;
