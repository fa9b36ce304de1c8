CREATE OR REPLACE FUNCTION mnemosyne.count_stale_vectors(_version integer, _dimensions integer, _model text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  -- Counts all scopes.
  RETURN (
    SELECT to_json(count(*)) FROM mnemosyne.cue_sketches
    WHERE generation <> ALL (ARRAY[_generation, coalesce(
        CASE WHEN (SELECT value FROM mnemosyne.settings WHERE key = 'next_model') IS NOT NULL
          THEN (SELECT value FROM mnemosyne.settings WHERE key = 'next_generation')::integer END, 0)]));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = on
SET enable_bitmapscan = off
SET jit = off;
