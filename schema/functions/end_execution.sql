CREATE OR REPLACE FUNCTION mnemosyne.end_execution(_scope text, _execution_id uuid, _ending jsonb, _reasonlet jsonb, _steps jsonb, _phrasing jsonb, _generation integer, _embedding vector, _sketch bit, _lessons jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  run mnemosyne.executions;
  reasonlet record;
  remembered jsonb;
BEGIN
  run := mnemosyne.lock_execution(_scope, _execution_id);
  IF run.status <> 'active' THEN
    RETURN json_build_array(json_build_array(false, run.status), NULL, NULL);
  END IF;
  run := jsonb_populate_record(run, _ending);
  run.ended_at := least((_ending ->> 'ended_at')::timestamptz, clock_timestamp());

  IF _reasonlet IS NOT NULL THEN
    reasonlet := mnemosyne.find_or_create_reasonlet(mnemosyne.to_reasonlet_row(
      _scope, jsonb_build_object('parent_id', run.reasonlet_id) || _reasonlet),
      _generation, _embedding);
    run.reasonlet_id := reasonlet.id;
    remembered := mnemosyne.graph_receipt(
      reasonlet.kind, reasonlet.id, reasonlet.version, reasonlet.status);
    PERFORM mnemosyne.update_recent_steps(_scope, run.reasonlet_id, _steps);
  ELSIF run.reasonlet_id IS NOT NULL THEN
    reasonlet := mnemosyne.hold_reasonlet(_scope, run.reasonlet_id, 'reasonletId');
  END IF;

  IF run.reasonlet_id IS NOT NULL AND run.status <> 'cancelled' THEN
    run.run_number := mnemosyne.count_run(run, '-', mnemosyne.verdict_letter(run));
    PERFORM mnemosyne.learn_cue(
      run, reasonlet.status, (remembered ->> 'kind' <> 'execution_only') IS TRUE,
      jsonb_build_object('intent', reasonlet.intent) || _phrasing,
      _generation, _embedding, _sketch);
  END IF;

  UPDATE mnemosyne.executions SET
    (status, ended_at, reasonlet_id, run_number, result, failure,
     agent_success, duration_ms, score, evaluator_success, evaluator_score, human_success)
  = (run.status, run.ended_at, run.reasonlet_id, run.run_number, run.result, run.failure,
     run.agent_success, run.duration_ms, run.score, run.evaluator_success, run.evaluator_score,
     run.human_success)
  WHERE (scope, id) = (_scope, _execution_id);
  IF _ending ? 'record' THEN
    UPDATE mnemosyne.executions
    SET (record, holdout, withheld, draw_bucket, errored, tool_calls, tool_errors, model_calls, prefetched_calls, held_calls, tokens, working_ms, advice_given, advice_followed, shown_lessons)
      = (run.record, run.holdout, run.withheld, run.draw_bucket, run.errored, run.tool_calls, run.tool_errors, run.model_calls, run.prefetched_calls, run.held_calls, run.tokens, run.working_ms, run.advice_given, run.advice_followed, run.shown_lessons)
    WHERE (scope, id) = (_scope, _execution_id);
  END IF;
  -- What an agent kept for the verdict goes, the answer above all.
  DELETE FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, _execution_id);
  PERFORM mnemosyne.learn_lessons(run, _lessons);
  RETURN json_build_array(json_build_array(true, run.status), remembered, run.human_success);
END $$;
