CREATE OR REPLACE FUNCTION mnemosyne.store_next_vectors(_version integer, _dimensions integer, _model text, _target integer, _keys jsonb, _embeddings vector[], _sketches bit[]) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  cue mnemosyne.cue_vectors;
  status mnemosyne.reasonlet_status;
  held record;
  new_sketch bit varying;
  is_dormant boolean;
  new_tier mnemosyne.search_tier;
  stored integer := 0;
BEGIN
  PERFORM mnemosyne.lock_reembed();
  PERFORM mnemosyne.require_reembed_target(_target, _generation);
  FOR i IN 1 .. jsonb_array_length(_keys) LOOP
    cue := jsonb_populate_record(NULL::mnemosyne.cue_vectors, _keys -> (i - 1));
    -- Citus would copy the whole array for each statement that names it.
    cue.embedding := _embeddings[i];
    new_sketch := _sketches[i];
    status := mnemosyne.hold_cue(cue.scope, cue.reasonlet_id, cue.cue_id);
    CONTINUE WHEN status IS NULL;
    CONTINUE WHEN NOT mnemosyne.fence_reviews(cue.scope, cue.reasonlet_id);

    SELECT intent, provisional INTO held FROM mnemosyne.cues
    WHERE (scope, reasonlet_id, id) = (cue.scope, cue.reasonlet_id, cue.cue_id);
    INSERT INTO mnemosyne.cue_vectors (scope, reasonlet_id, cue_id, generation, intent, embedding)
    VALUES (cue.scope, cue.reasonlet_id, cue.cue_id, _target, held.intent, cue.embedding)
    ON CONFLICT DO NOTHING;
    CONTINUE WHEN NOT FOUND;

    is_dormant := (held.provisional AND mnemosyne.has_never_worked(cue.scope, cue.reasonlet_id));
    new_tier :=
      CASE WHEN status <> 'active' THEN 'hidden'
           WHEN NOT is_dormant AND mnemosyne.is_large_scope(cue.scope, _generation) THEN 'indexed' ELSE 'scanned' END::mnemosyne.search_tier;
    INSERT INTO mnemosyne.cue_sketches (
      scope, reasonlet_id, cue_id, generation, intent, sketch, dormant, tier)
    VALUES (cue.scope, cue.reasonlet_id, cue.cue_id, _target, held.intent, new_sketch,
            is_dormant, new_tier);
    stored := stored + 1;
  END LOOP;
  RETURN to_json(stored);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
