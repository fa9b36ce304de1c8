CREATE OR REPLACE FUNCTION mnemosyne.find_import_log(_scope text, _item jsonb, OUT status mnemosyne.execution_status, OUT length integer) LANGUAGE plpgsql AS $$
BEGIN
  SELECT e.status, coalesce((
    SELECT ordinal + 1 FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id)
    ORDER BY ordinal DESC LIMIT 1), 0)
  INTO status, length FROM mnemosyne.executions e
  WHERE (scope, id) = (_scope, (_item ->> 'execution_id')::uuid) AND has_leftovers IS TRUE
    AND subject_id IS NOT DISTINCT FROM _item ->> 'subject_id'
    AND (_item ? 'held' OR (
      SELECT true FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id)) IS NULL);
  IF NOT FOUND THEN
    RAISE EXCEPTION 'line %: must follow an execution of its subject with hasLeftovers, and not that one''s position', _item -> 'line' USING ERRCODE = 'MN001';
  END IF;
END $$;
