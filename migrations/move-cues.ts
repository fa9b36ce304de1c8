/**
 * Gives cues, with their vectors and sketches, to another Reasonlet. One statement does it, so that
 * the foreign keys hold at its end. The caller has locked the cues, so no vector is added meanwhile.
 */
export const MOVE_CUES = `
  CREATE OR REPLACE FUNCTION mnemosyne.move_cues(_scope text, _from uuid, _to uuid, _ids bigint[])
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    generations integer[] := ARRAY(
      SELECT DISTINCT generation FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id) = (_scope, _from));
  BEGIN
    WITH sketches AS (
      UPDATE mnemosyne.cue_sketches SET reasonlet_id = _to
      WHERE scope = _scope AND generation = ANY (generations) AND cue_id = ANY (_ids)
    ), vectors AS (
      UPDATE mnemosyne.cue_vectors SET reasonlet_id = _to
      WHERE (scope, reasonlet_id) = (_scope, _from) AND cue_id = ANY (_ids)
    )
    UPDATE mnemosyne.cues SET reasonlet_id = _to
    WHERE (scope, reasonlet_id) = (_scope, _from) AND id = ANY (_ids);
  END $$;`;
