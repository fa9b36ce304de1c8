CREATE OR REPLACE FUNCTION mnemosyne.stored_by_verdict(_scope text, _reasonlet_id uuid) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT ARRAY[count(*) FILTER (WHERE letter = 'S'), count(*) FILTER (WHERE letter = 'F'),
                 count(*) FILTER (WHERE letter = 's'), count(*) FILTER (WHERE letter = 'f')]
    FROM mnemosyne.executions e, LATERAL (SELECT
      CASE
        WHEN coalesce(e.human_success, e.evaluator_success) THEN 'S'
        WHEN NOT coalesce(e.human_success, e.evaluator_success) THEN 'F'
        WHEN e.agent_success THEN 's'
        WHEN NOT e.agent_success THEN 'f'
        ELSE '-'
      END AS letter) verdict
    WHERE (reasonlet_id, scope) = (_reasonlet_id, _scope));
END $$;
