CREATE OR REPLACE FUNCTION mnemosyne.remeasure_redundancy(_scope text, _reasonlet_id uuid, _cue_id bigint, _generation integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE mnemosyne.cues c SET redundancy = coalesce((
    SELECT -min(earlier.embedding <#> (
      SELECT embedding FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, c.reasonlet_id, _generation, c.id)))
    FROM mnemosyne.cue_vectors earlier
    WHERE (scope, reasonlet_id, generation) = (_scope, c.reasonlet_id, _generation)
      AND cue_id < c.id AND intent IS NOT DISTINCT FROM c.intent), -1)
  WHERE (scope, reasonlet_id, id) = (_scope, _reasonlet_id, _cue_id) AND definition_key IS NULL;
END $$;
