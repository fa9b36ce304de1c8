CREATE OR REPLACE FUNCTION mnemosyne.read_rules(_version integer, _dimensions integer, _model text, _scope text, _prefetch text[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN mnemosyne.rules_in_force(_scope, _prefetch);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
