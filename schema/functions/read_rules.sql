CREATE OR REPLACE FUNCTION mnemosyne.read_rules(_version integer, _dimensions integer, _model text, _scope text, _prefetch text[], _inherits_rules boolean) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN json_build_array(mnemosyne.rules_in_force(_scope COLLATE "C", _prefetch), json_build_array(ARRAY(
    SELECT id FROM mnemosyne.rules
    WHERE _inherits_rules AND (scope, status) = (_scope, 'retired') AND decided_at IS NOT NULL), ARRAY(
    SELECT id FROM mnemosyne.rules
    WHERE _inherits_rules AND (scope, status) = (_scope, 'retired') AND decided_at IS NULL)));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
