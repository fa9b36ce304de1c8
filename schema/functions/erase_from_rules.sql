CREATE OR REPLACE FUNCTION mnemosyne.erase_from_rules(_scope text, _subject_id text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM mnemosyne.executions WHERE (subject_id, scope) = (_subject_id, _scope)) THEN
    DELETE FROM mnemosyne.rules r WHERE scope = _scope AND (r.decided_at IS NULL AND r.applied IS NULL)
      AND (evidence ->> 'subjects')::integer <= 3;
    UPDATE mnemosyne.rules
    SET evidence = jsonb_set(evidence, '{subjects}', to_jsonb((evidence ->> 'subjects')::integer - 1))
    WHERE scope = _scope AND decided_at IS NULL AND (evidence ->> 'subjects')::integer > 0;
  END IF;
END $$;
