CREATE OR REPLACE FUNCTION mnemosyne.drop_held_errors(_scope text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  erased timestamptz := (SELECT max(erased_at) FROM mnemosyne.erased_subjects WHERE scope = _scope);
  lesson mnemosyne.lessons;
BEGIN
  FOR lesson IN
    SELECT * FROM mnemosyne.lessons
    WHERE (scope, origin) = (_scope, 'error') AND status <> 'active' AND text IS NOT NULL
      AND created_at <= erased FOR UPDATE
  LOOP
    PERFORM mnemosyne.drop_lesson(lesson);
  END LOOP;
END $$;
