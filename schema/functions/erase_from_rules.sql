CREATE OR REPLACE FUNCTION mnemosyne.erase_from_rules(_scope text, _subject_id text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  accounted_for bigint := 0;
BEGIN
  -- One with no runs may still be behind a rule that counts more subjects than a prune has left.
  IF NOT EXISTS (SELECT FROM mnemosyne.executions WHERE (subject_id, scope) = (_subject_id, _scope)) THEN
    SELECT count(DISTINCT e.subject_id) + count(*) FILTER (WHERE e.subject_id IS NULL) INTO accounted_for
    FROM mnemosyne.run_facts f, LATERAL (
      SELECT subject_id FROM mnemosyne.executions
      WHERE (scope, id) = (_scope, f.execution_id) OFFSET 0) e
    WHERE f.scope = _scope;
  END IF;
  DELETE FROM mnemosyne.rules r WHERE scope = _scope AND (r.decided_at IS NULL AND r.applied IS NULL)
    AND (evidence ->> 'subjects')::integer BETWEEN accounted_for + 1 AND 3;
  UPDATE mnemosyne.rules
  SET evidence = jsonb_set(evidence, '{subjects}', ((evidence ->> 'subjects')::integer - 1)::text::jsonb)
  WHERE scope = _scope AND decided_at IS NULL AND (evidence ->> 'subjects')::integer > accounted_for;
END $$;
