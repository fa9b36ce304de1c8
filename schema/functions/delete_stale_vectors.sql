CREATE OR REPLACE FUNCTION mnemosyne.delete_stale_vectors(_version integer, _dimensions integer, _model text, _after jsonb, _size integer) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  after mnemosyne.cue_vectors := jsonb_populate_record(NULL::mnemosyne.cue_vectors, _after);
  stale record;
  last jsonb;
  deleted integer := 0;
BEGIN
  PERFORM mnemosyne.lock_reembed();
  -- Reads all scopes.
  FOR stale IN
    SELECT scope, reasonlet_id, generation, cue_id FROM mnemosyne.cue_vectors
    WHERE (scope, reasonlet_id, generation, cue_id)
        > (after.scope, after.reasonlet_id, coalesce(after.generation, 0), after.cue_id)
      AND generation <> ALL (ARRAY[_generation, coalesce(
          CASE WHEN (SELECT value FROM mnemosyne.settings WHERE key = 'next_model') IS NOT NULL
            THEN (SELECT value FROM mnemosyne.settings WHERE key = 'next_generation')::integer END, 0)])
    ORDER BY scope, reasonlet_id, generation, cue_id LIMIT _size
  LOOP
    last := jsonb_set(to_jsonb(stale), '{cue_id}', to_jsonb(stale.cue_id::text));
    CONTINUE WHEN mnemosyne.hold_cue(stale.scope, stale.reasonlet_id, stale.cue_id) IS NULL;
    PERFORM mnemosyne.remeasure_redundancy(
      stale.scope, stale.reasonlet_id, stale.cue_id, _generation);
    DELETE FROM mnemosyne.cue_vectors
    WHERE (scope, reasonlet_id, generation, cue_id)
        = (stale.scope, stale.reasonlet_id, stale.generation, stale.cue_id);
    deleted := deleted + 1;
  END LOOP;
  RETURN json_build_array(deleted, last);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
SET enable_sort = off;
