CREATE OR REPLACE FUNCTION mnemosyne.require_execution(_scope text, _id uuid, OUT subject text) LANGUAGE plpgsql STABLE AS $$
BEGIN
  SELECT subject_id INTO subject FROM mnemosyne.executions WHERE (scope, id) = (_scope, _id);
  IF NOT FOUND THEN
    RAISE EXCEPTION 'executionId: no such run in this scope' USING ERRCODE = 'MN002';
  END IF;
END $$;
