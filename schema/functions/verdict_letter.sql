CREATE OR REPLACE FUNCTION mnemosyne.verdict_letter(_run mnemosyne.executions) RETURNS text
LANGUAGE sql IMMUTABLE RETURN
  CASE
    WHEN coalesce((_run).human_success, (_run).evaluator_success) THEN 'S'
    WHEN NOT coalesce((_run).human_success, (_run).evaluator_success) THEN 'F'
    WHEN (_run).agent_success THEN 's'
    WHEN NOT (_run).agent_success THEN 'f'
    ELSE '-'
  END;
