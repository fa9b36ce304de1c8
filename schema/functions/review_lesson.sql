CREATE OR REPLACE FUNCTION mnemosyne.review_lesson(_version integer, _dimensions integer, _model text, _scope text, _lesson_id uuid, _status text, _expected jsonb, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  lesson mnemosyne.lessons;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.lock_lessons_on(_scope, tool) FROM mnemosyne.lessons
  WHERE (scope, id) = (_scope, _lesson_id);
  SELECT * INTO lesson FROM mnemosyne.lessons WHERE (scope, id) = (_scope, _lesson_id) FOR UPDATE;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'lessonId: no such lesson in this scope' USING ERRCODE = 'MN002';
  ELSIF lesson.status <> _expected ->> 'status' THEN
    RAISE EXCEPTION 'the lesson has changed since it was read' USING ERRCODE = 'MN007';
  ELSIF lesson.status = 'retired' AND _status = 'active' THEN
    RAISE EXCEPTION 'a retired lesson cannot be approved; add it as your own' USING ERRCODE = 'MN003';
  END IF;
  PERFORM mnemosyne.decide_on_lesson(lesson, _status);
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
