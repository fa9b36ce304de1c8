CREATE OR REPLACE FUNCTION mnemosyne.read_agent_run(_version integer, _dimensions integer, _model text, _scope text, _execution_id uuid, _key_digests text[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  found_id uuid := _execution_id;
  digest text;
  was_pruned boolean := false;
  run json;
BEGIN
  FOREACH digest IN ARRAY _key_digests LOOP
    SELECT id INTO found_id FROM mnemosyne.executions
    WHERE (key_digest, scope) = (digest, _scope) AND resumable;
    was_pruned :=
      EXISTS (SELECT FROM mnemosyne.spent_keys WHERE (scope, key_digest) = (_scope, digest));
    EXIT WHEN found_id IS NOT NULL OR was_pruned;
  END LOOP;

  SELECT json_build_array(json_build_array(e.id, e.reasonlet_id, e.parent_execution_id, e.status, json_build_array(e.source, e.run_id, e.subject_id, e.tags), CASE WHEN e.agent_success IS NOT NULL THEN json_build_array(e.agent_success, e.duration_ms, e.score) END,
    CASE WHEN e.evaluator_success IS NOT NULL THEN
      json_build_array(e.evaluator_success, e.evaluator_score)
    END, json_build_array(e.human_success, e.utility, e.correctness, e.reusability, e.comment), date_part('epoch', e.started_at) * 1000, date_part('epoch', e.ended_at) * 1000), e.resumable, (
    SELECT json_build_array(extract(epoch FROM o.saved_at)::text, o.due_at IS NOT NULL, o.ending, e.record -> 'draw', ARRAY(
      SELECT json_build_array(t.id, date_part('epoch', t.runs_until) * 1000, t.content)
      FROM mnemosyne.turns t WHERE (t.scope, t.execution_id) = (_scope, found_id)
      ORDER BY t.ordinal))
    FROM mnemosyne.open_runs o WHERE (o.scope, o.execution_id) = (_scope, found_id)))
  INTO run FROM mnemosyne.executions e WHERE (e.scope, e.id) = (_scope, found_id);
  RETURN json_build_array(date_part('epoch', clock_timestamp()) * 1000, was_pruned, run);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
