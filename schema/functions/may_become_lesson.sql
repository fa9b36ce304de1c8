CREATE OR REPLACE FUNCTION mnemosyne.may_become_lesson(_error mnemosyne.lessons, _subject_id text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
  others integer;
BEGIN
  IF EXISTS (SELECT FROM mnemosyne.lessons WHERE (digest, scope) = (_error.digest, _error.scope)) THEN
    RETURN false;
  END IF;
  SELECT count(*) INTO others FROM (
    SELECT FROM mnemosyne.lesson_reports
    WHERE (scope, digest) = (_error.scope, _error.digest) AND subject_id <> _subject_id
    LIMIT 49) reports;
  IF others + 1 < 3 THEN
    RETURN NOT mnemosyne.has_reported(_error.scope, _error.digest, _subject_id);
  END IF;
  RETURN (
    SELECT count(*) < 10 FROM mnemosyne.lessons l
    WHERE (scope, origin, tool) = (_error.scope, 'error', _error.tool) AND decided_at IS NULL
      AND status = 'active' AND subjects > others AND NOT (l.origin = 'error' AND (l.good_calls >= 50
        OR l.last_seen_on < statement_timestamp() - interval '60 days')));
END $$;
