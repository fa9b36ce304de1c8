CREATE OR REPLACE FUNCTION mnemosyne.count_lacking_cues(_version integer, _dimensions integer, _model text, _target integer) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN to_json(
    -- Counts all scopes.
    (SELECT count(*) FROM mnemosyne.cues)
      - (SELECT count(*) FROM mnemosyne.cue_sketches WHERE generation = _target));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = on
SET enable_bitmapscan = off
SET jit = off;
