CREATE OR REPLACE FUNCTION mnemosyne.add_lesson(_version integer, _dimensions integer, _model text, _scope text, _lesson jsonb, _replaces jsonb, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  lesson mnemosyne.lessons := jsonb_populate_record(NULL::mnemosyne.lessons, _lesson);
  replaced mnemosyne.lessons;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  IF lesson.reasonlet_id IS NOT NULL THEN
    lesson.lineage_id := mnemosyne.require_reasonlet(_scope, lesson.reasonlet_id);
  END IF;
  PERFORM mnemosyne.lock_lessons_on(_scope, lesson.tool);
  IF _replaces IS NOT NULL THEN
    SELECT * INTO replaced FROM mnemosyne.lessons
    WHERE (scope, id) = (_scope, (_replaces ->> 'lessonId')::uuid) FOR UPDATE;
    IF NOT FOUND THEN
      RAISE EXCEPTION 'replaces.lessonId: no such lesson in this scope' USING ERRCODE = 'MN002';
    -- A repeated call finds that the first has made the change.
    ELSIF replaced.status <> _replaces ->> 'status' AND NOT (replaced.status = 'retired' AND EXISTS (
      SELECT FROM mnemosyne.lessons WHERE (digest, scope, status) = (lesson.digest, _scope, 'active')
    )) THEN
      RAISE EXCEPTION 'the lesson has changed since it was read' USING ERRCODE = 'MN007';
    END IF;
    PERFORM mnemosyne.decide_on_lesson(replaced, 'retired');
  END IF;
  PERFORM mnemosyne.insert_lesson(lesson);
  SELECT * INTO lesson FROM mnemosyne.lessons WHERE (digest, scope) = (lesson.digest, _scope);
  PERFORM mnemosyne.decide_on_lesson(lesson, 'active');
  RETURN json_build_array(lesson.id);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
