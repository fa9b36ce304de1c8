CREATE OR REPLACE FUNCTION mnemosyne.prune_reasonlet(_scope text, _id uuid, _cutoff timestamptz, OUT deleted boolean, OUT parent uuid) LANGUAGE plpgsql AS $$
DECLARE
  locked uuid[];
  leaving mnemosyne.reasonlets;
BEGIN
  deleted := false;
  PERFORM FROM mnemosyne.reasonlets r WHERE (scope, id) = (_scope, _id) AND
    NOT r.authored AND r.created_at < _cutoff
    AND CASE WHEN r.definition_key IS NULL THEN r.status = 'active'
             ELSE r.status IN ('pending_review', 'superseded') END
    AND (
      SELECT CASE WHEN greatest(m.last_executed_at, m.used_until) >= _cutoff THEN false
        ELSE NOT EXISTS (
          SELECT FROM mnemosyne.executions e
          WHERE (e.reasonlet_id, e.scope) = (r.id, _scope)
            AND (e.status <> 'active' AND e.ended_at IS NOT NULL AND e.ended_at < _cutoff AND (e.parent_execution_id IS NULL OR (
                SELECT parent.status <> 'active' AND parent.ended_at IS NOT NULL FROM mnemosyne.executions parent
                WHERE (parent.scope, parent.id) = (_scope, e.parent_execution_id) ))) IS NOT TRUE)
        END
      FROM mnemosyne.metrics m WHERE (m.scope, m.reasonlet_id) = (_scope, r.id))
    AND (SELECT true FROM mnemosyne.reasonlets WHERE (parent_id, scope) = (r.id, _scope) LIMIT 1)
        IS NULL
  FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN;
  END IF;

  locked := ARRAY(
    SELECT id FROM mnemosyne.executions e
    WHERE (reasonlet_id, scope) = (_id, _scope) AND
      (e.parent_execution_id IS NULL OR (
      SELECT parent.status <> 'active' AND parent.ended_at IS NOT NULL FROM mnemosyne.executions parent
      WHERE (parent.scope, parent.id) = (_scope, e.parent_execution_id)
        AND
          (parent.reasonlet_id IS NULL OR (
            SELECT true FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, parent.reasonlet_id)
            FOR KEY SHARE SKIP LOCKED))
        AND
          (parent.parent_execution_id IS NULL OR (
            SELECT true FROM mnemosyne.executions WHERE (scope, id) = (_scope, parent.parent_execution_id)
            FOR KEY SHARE SKIP LOCKED))
        FOR NO KEY UPDATE SKIP LOCKED))
      AND (
        SELECT count(*) = 0 OR count(*) = (
          SELECT count(*) FROM (
            SELECT FROM mnemosyne.run_facts WHERE (scope, execution_id) = (_scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
        FROM mnemosyne.run_facts WHERE (scope, execution_id) = (_scope, e.id))
      AND (NOT e.has_leftovers OR ((
          SELECT count(*) = 0 OR count(*) = (
            SELECT count(*) FROM (
              SELECT FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
          FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id)) AND (
            SELECT count(*) = 0 OR count(*) = (
              SELECT count(*) FROM (
                SELECT FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id) AND true FOR UPDATE SKIP LOCKED) free)
            FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id))))
      AND (
        SELECT count(*) = 0 OR count(*) = (
          SELECT count(*) FROM (
            SELECT FROM mnemosyne.executions child WHERE (parent_execution_id, scope) = (e.id, _scope) AND
              (child.reasonlet_id IS NULL OR (
                SELECT true FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, child.reasonlet_id)
                FOR KEY SHARE SKIP LOCKED)) FOR UPDATE SKIP LOCKED) free)
        FROM mnemosyne.executions child WHERE (parent_execution_id, scope) = (e.id, _scope)) FOR UPDATE SKIP LOCKED);

  -- Asked again under the lock, since a run may have been committed in between.
  SELECT * INTO leaving FROM mnemosyne.reasonlets r
  WHERE (scope, id) = (_scope, _id) AND
    NOT r.authored AND r.created_at < _cutoff
    AND CASE WHEN r.definition_key IS NULL THEN r.status = 'active'
             ELSE r.status IN ('pending_review', 'superseded') END
    AND (
      SELECT CASE WHEN greatest(m.last_executed_at, m.used_until) >= _cutoff THEN false
        ELSE NOT EXISTS (
          SELECT FROM mnemosyne.executions e
          WHERE (e.reasonlet_id, e.scope) = (r.id, _scope)
            AND (e.status <> 'active' AND e.ended_at IS NOT NULL AND e.ended_at < _cutoff AND (e.parent_execution_id IS NULL OR (
                SELECT parent.status <> 'active' AND parent.ended_at IS NOT NULL FROM mnemosyne.executions parent
                WHERE (parent.scope, parent.id) = (_scope, e.parent_execution_id) ))) IS NOT TRUE)
        END
      FROM mnemosyne.metrics m WHERE (m.scope, m.reasonlet_id) = (_scope, r.id))
    AND (SELECT true FROM mnemosyne.reasonlets WHERE (parent_id, scope) = (r.id, _scope) LIMIT 1)
        IS NULL
    AND cardinality(locked) = (
      SELECT count(*) FROM mnemosyne.executions WHERE (reasonlet_id, scope) = (_id, _scope));

  IF FOUND AND mnemosyne.lock_cues_if_free(_scope, _id) AND mnemosyne.hand_over_cues_if_free(leaving) THEN
    PERFORM mnemosyne.delete_executions(_scope, locked);
    DELETE FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id);
    deleted := true;
    parent := leaving.parent_id;
  END IF;
END $$;
