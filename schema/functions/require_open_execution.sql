CREATE OR REPLACE FUNCTION mnemosyne.require_open_execution(_scope text, _item jsonb) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM mnemosyne.executions
  WHERE (scope, id) = (_scope, (_item ->> 'execution_id')::uuid) AND status = 'active'
    AND subject_id IS NOT DISTINCT FROM _item ->> 'subject_id';
  IF NOT FOUND THEN
    RAISE EXCEPTION 'line %: must follow an active execution of its subject', _item -> 'line' USING ERRCODE = 'MN001';
  END IF;
END $$;
