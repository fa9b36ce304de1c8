CREATE OR REPLACE FUNCTION mnemosyne.count_due(_version integer, _dimensions integer, _model text, _scope text, _leftovers_ended_before timestamptz, _executions_ended_before timestamptz, _cues_created_before timestamptz, _reasonlets_unused_since timestamptz) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  leftovers json;
  executions bigint;
  cues bigint;
  reasonlets bigint := 0;
  -- By the time a prune comes to the Reasonlets, it has deleted the executions that were due.
  runs_due_before timestamptz := greatest(_reasonlets_unused_since, _executions_ended_before);
BEGIN
  SELECT json_build_array(count(*), coalesce(sum((
    SELECT count(*) FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id))), 0), coalesce(sum((
    SELECT count(*) FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id))), 0))
  INTO leftovers FROM (
    SELECT id FROM mnemosyne.executions e WHERE scope = _scope AND e.has_leftovers AND e.status <> 'active' AND e.ended_at IS NOT NULL AND e.ended_at < _leftovers_ended_before
    UNION ALL
    SELECT execution_id FROM mnemosyne.open_runs o
    WHERE scope = _scope AND
      coalesce(o.due_at, o.saved_at) < _leftovers_ended_before
      AND coalesce(o.due_at, o.saved_at + interval '24 hours') < statement_timestamp()) e;

  SELECT count(*) INTO executions
  FROM (
    SELECT id FROM mnemosyne.executions e WHERE scope = _scope AND e.status <> 'active' AND e.ended_at IS NOT NULL AND e.ended_at < _executions_ended_before AND (e.parent_execution_id IS NULL OR (
        SELECT parent.status <> 'active' AND parent.ended_at IS NOT NULL FROM mnemosyne.executions parent
        WHERE (parent.scope, parent.id) = (_scope, e.parent_execution_id) ))
    UNION ALL
    SELECT execution_id FROM mnemosyne.open_runs o
    WHERE scope = _scope AND
      coalesce(o.due_at, o.saved_at) < _executions_ended_before
      AND coalesce(o.due_at, o.saved_at + interval '24 hours') < statement_timestamp()) e;

  SELECT count(*) INTO cues FROM mnemosyne.cues c
  WHERE scope = _scope AND c.definition_key IS NULL AND c.created_at < _cues_created_before;

  IF _reasonlets_unused_since IS NOT NULL THEN
    WITH RECURSIVE kept AS (
      SELECT id FROM mnemosyne.reasonlets r
      WHERE scope = _scope
        AND NOT (
          NOT r.authored AND r.created_at < _reasonlets_unused_since
          AND CASE WHEN r.definition_key IS NULL THEN r.status = 'active'
                   ELSE r.status IN ('pending_review', 'superseded') END
          AND (
            SELECT CASE WHEN greatest(m.last_executed_at, m.used_until) >= _reasonlets_unused_since THEN false
              ELSE NOT EXISTS (
                SELECT FROM mnemosyne.executions e
                WHERE (e.reasonlet_id, e.scope) = (r.id, _scope)
                  AND (e.status <> 'active' AND e.ended_at IS NOT NULL AND e.ended_at < runs_due_before AND (e.parent_execution_id IS NULL OR (
                      SELECT parent.status <> 'active' AND parent.ended_at IS NOT NULL FROM mnemosyne.executions parent
                      WHERE (parent.scope, parent.id) = (_scope, e.parent_execution_id) ))) IS NOT TRUE)
              END
            FROM mnemosyne.metrics m WHERE (m.scope, m.reasonlet_id) = (_scope, r.id)))
      UNION
      SELECT (SELECT parent_id FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, kept.id))
      FROM kept
    )
    SELECT (SELECT count(*) FROM mnemosyne.reasonlets WHERE scope = _scope)
           - count(id)
    INTO reasonlets FROM kept;
  END IF;

  RETURN json_build_array(leftovers, executions, cues, reasonlets, (
    SELECT count(*) FROM mnemosyne.lesson_reports r
    WHERE scope = _scope AND r.seen_at < _cues_created_before));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_custom_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
