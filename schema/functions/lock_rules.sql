CREATE OR REPLACE FUNCTION mnemosyne.lock_rules(_scope text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(hashtextextended('mnemosyne rules ' || _scope, 0));
END $$;
