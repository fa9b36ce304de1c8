CREATE OR REPLACE FUNCTION mnemosyne.get_execution(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _key_digest text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  wanted uuid := coalesce(_execution_id, (
    SELECT id FROM mnemosyne.executions WHERE (key_digest, scope) = (_key_digest, _scope) AND resumable));
  answer json;
BEGIN
  SELECT json_build_array(json_build_array(e.id, e.reasonlet_id, e.parent_execution_id, e.status, json_build_array(e.source, e.run_id, e.subject_id, e.tags), CASE WHEN e.agent_success IS NOT NULL THEN json_build_array(e.agent_success, e.duration_ms, e.score) END,
    CASE WHEN e.evaluator_success IS NOT NULL THEN
      json_build_array(e.evaluator_success, e.evaluator_score)
    END, json_build_array(e.human_success, e.utility, e.correctness, e.reusability, e.comment), date_part('epoch', e.started_at) * 1000, date_part('epoch', e.ended_at) * 1000), e.question, e.metadata, e.result, e.failure, e.record)
  INTO answer FROM mnemosyne.executions e WHERE (scope, id) = (_scope, wanted);
  IF wanted IS NULL THEN
    RAISE EXCEPTION 'idempotencyKey: no run in this scope was started with it' USING ERRCODE = 'MN002';
  ELSIF NOT FOUND THEN
    RAISE EXCEPTION 'executionId: no such run in this scope' USING ERRCODE = 'MN002';
  END IF;
  RETURN answer;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
