CREATE OR REPLACE FUNCTION mnemosyne.read_lacking_cues(_version integer, _dimensions integer, _model text, _target integer, _after jsonb, _size integer) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  after mnemosyne.cue_vectors := jsonb_populate_record(NULL::mnemosyne.cue_vectors, _after);
BEGIN
  PERFORM mnemosyne.require_reembed_target(_target, _generation);
  -- Reads all scopes.
  RETURN array_to_json(ARRAY(
    SELECT json_build_array(json_build_array(scope, reasonlet_id, id::text), subject_id, question)
    FROM mnemosyne.cues c
    WHERE (scope, reasonlet_id, id) > (after.scope, after.reasonlet_id, after.cue_id)
      AND (SELECT true FROM mnemosyne.cue_sketches
           WHERE (scope, generation, reasonlet_id, cue_id) = (c.scope, _target, c.reasonlet_id, c.id))
          IS NULL
    ORDER BY scope, reasonlet_id, id LIMIT _size));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
SET enable_sort = off;
