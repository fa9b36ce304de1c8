CREATE OR REPLACE FUNCTION mnemosyne.import_records(_version integer, _dimensions integer, _model text, _scope text, _type text, _rows jsonb, _embeddings vector[], _sketches bit[], _merging boolean, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  are_stored boolean := false;
  held json[] := '{}';
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  IF NOT _merging THEN
    are_stored := mnemosyne.import_new_records(
      _scope, _type, _rows, _generation, _embeddings, _sketches);
  END IF;
  IF NOT are_stored THEN
    held := mnemosyne.import_each_record(
      _scope, _type, _rows, _generation, _embeddings, _sketches, _merging);
  END IF;
  IF _type = 'cue' THEN
    PERFORM mnemosyne.limit_waiting_cues(_scope, _generation, cardinality(_embeddings));
  END IF;
  RETURN array_to_json(held);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
