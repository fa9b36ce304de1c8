CREATE OR REPLACE FUNCTION mnemosyne.insert_cues(_cues mnemosyne.cues[], _generation integer, _embeddings vector[], _sketches bit[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  _scope text COLLATE "C" := _cues[1].scope;
  ids bigint[];
BEGIN
  PERFORM mnemosyne.require_cues_open();
  WITH inserted AS (
    INSERT INTO mnemosyne.cues (scope, reasonlet_id, created_at, execution_id, redundancy,
                                provisional, definition_key, subject_id, intent, question, turn)
    SELECT scope, reasonlet_id, created_at, execution_id, coalesce(redundancy, -1),
           provisional IS TRUE, definition_key, subject_id, intent, question, turn
    FROM unnest(_cues)
    RETURNING id
  )
  SELECT array_agg(id ORDER BY id) INTO ids FROM inserted;

  INSERT INTO mnemosyne.cue_vectors (scope, reasonlet_id, cue_id, generation, intent, embedding)
  SELECT scope, reasonlet_id, ids[ordinality], _generation, intent, _embeddings[ordinality]
  FROM unnest(_cues) WITH ORDINALITY cue;

  INSERT INTO mnemosyne.cue_sketches (
    scope, reasonlet_id, cue_id, generation, tier, sketch, intent, dormant)
  SELECT scope, reasonlet_id, ids[ordinality], _generation,
    CASE WHEN (
      SELECT status FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_scope, cue.reasonlet_id)) <> 'active' THEN 'hidden'
         WHEN false THEN 'indexed' ELSE 'scanned' END::mnemosyne.search_tier,
         _sketches[ordinality], intent, (provisional IS TRUE AND mnemosyne.has_never_worked(scope, reasonlet_id))
  FROM unnest(_cues) WITH ORDINALITY cue;
END $$;
