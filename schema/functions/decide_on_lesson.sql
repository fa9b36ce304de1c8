CREATE OR REPLACE FUNCTION mnemosyne.decide_on_lesson(_lesson mnemosyne.lessons, _status text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  decided timestamptz := clock_timestamp();
BEGIN
  IF _status = 'active' AND (
    SELECT count(*) >= 20 FROM mnemosyne.lessons
    WHERE (scope, status) = (_lesson.scope, 'active') AND decided_at IS NOT NULL
      AND id <> _lesson.id AND tool IS NOT DISTINCT FROM _lesson.tool
      AND (tool IS NOT NULL OR lineage_id IS NOT DISTINCT FROM _lesson.lineage_id)
  ) THEN
    RAISE EXCEPTION 'its tool or procedure has 20 lessons that people wrote or approved: retire one first' USING ERRCODE = 'MN003';
  ELSIF (_status, _lesson.origin) = ('active', 'person') AND (
    SELECT count(*) >= 100 FROM mnemosyne.lessons
    WHERE (scope, status, origin) = (_lesson.scope, 'active', 'person') AND id <> _lesson.id
  ) THEN
    RAISE EXCEPTION 'the scope has 100 lessons that people wrote: retire one first' USING ERRCODE = 'MN003';
  END IF;
  UPDATE mnemosyne.lessons SET status = _status, decided_at = decided
  WHERE (scope, id) = (_lesson.scope, _lesson.id) AND (status <> _status OR decided_at IS NULL);
END $$;
