CREATE OR REPLACE FUNCTION mnemosyne.insert_cues(_cues mnemosyne.cues[], _generation integer, _embeddings vector[], _sketches bit[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM mnemosyne.require_cues_open();
  WITH inserted AS (
    INSERT INTO mnemosyne.cues (scope, reasonlet_id, created_at, execution_id, redundancy,
                                provisional, definition_key, subject_id, intent, question, turn)
    SELECT scope, reasonlet_id, created_at, execution_id, coalesce(redundancy, -1),
           provisional IS TRUE, definition_key, subject_id, intent, question, turn
    FROM unnest(_cues)
    RETURNING scope, reasonlet_id, id, intent, provisional
  ), cue AS (
    SELECT *, row_number() OVER (ORDER BY id) AS place FROM inserted
  ), stored_vectors AS (
    INSERT INTO mnemosyne.cue_vectors (scope, reasonlet_id, cue_id, generation, intent, embedding)
    SELECT scope, reasonlet_id, id, _generation, intent, _embeddings[place] FROM cue
  )
  INSERT INTO mnemosyne.cue_sketches (
    scope, reasonlet_id, cue_id, generation, intent, sketch, dormant, tier)
  SELECT scope, reasonlet_id, id, _generation, intent, _sketches[place], (provisional AND mnemosyne.has_never_worked(scope, reasonlet_id)),
         CASE WHEN (
           SELECT status FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (cue.scope, cue.reasonlet_id)) <> 'active' THEN 'hidden'
              WHEN false THEN 'indexed' ELSE 'scanned' END::mnemosyne.search_tier
  FROM cue;
END $$;
