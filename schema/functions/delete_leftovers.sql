CREATE OR REPLACE FUNCTION mnemosyne.delete_leftovers(_scope text, _id uuid) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, _id);
  DELETE FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, _id);
  DELETE FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, _id);
END $$;
