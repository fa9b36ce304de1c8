CREATE OR REPLACE FUNCTION mnemosyne.drop_weakest_lessons(_like mnemosyne.lessons) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  weak mnemosyne.lessons;
BEGIN
  FOR weak IN
    SELECT * FROM mnemosyne.lessons
    WHERE scope = _like.scope AND decided_at IS NULL AND id = ANY (ARRAY(
      SELECT id FROM mnemosyne.lessons l
      WHERE (scope, origin) = (_like.scope, _like.origin) AND decided_at IS NULL
        AND tool IS NOT DISTINCT FROM _like.tool
      ORDER BY (l.origin = 'error' AND (l.good_calls >= 50
        OR l.last_seen_on < statement_timestamp() - interval '60 days')), status <> 'active', subjects DESC, created_at DESC
      OFFSET 10))
    FOR UPDATE SKIP LOCKED
  LOOP
    PERFORM mnemosyne.drop_lesson(weak);
  END LOOP;
END $$;
