CREATE OR REPLACE FUNCTION mnemosyne.has_never_worked(_scope text, _reasonlet_id uuid) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RETURN successes = 0 FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id);
END $$;
