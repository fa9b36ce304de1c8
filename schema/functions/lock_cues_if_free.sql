CREATE OR REPLACE FUNCTION mnemosyne.lock_cues_if_free(_scope text, _id uuid) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  RETURN (
    SELECT count(*) = 0 OR count(*) = (
      SELECT count(*) FROM (
        SELECT FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, _id) AND true FOR UPDATE SKIP LOCKED) free)
    FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, _id))
    AND (
      SELECT count(*) = 0 OR count(*) = (
        SELECT count(*) FROM (
          SELECT FROM mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, _id) AND true FOR UPDATE SKIP LOCKED) free)
      FROM mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, _id))
    AND
      (
      SELECT count(*) = 0 OR count(*) = (
        SELECT count(*) FROM (
          SELECT FROM mnemosyne.cue_vectors v WHERE (scope, reasonlet_id) = (_scope, _id) AND true FOR UPDATE SKIP LOCKED) free)
      FROM mnemosyne.cue_vectors v WHERE (scope, reasonlet_id) = (_scope, _id)) AND (SELECT bool_and((
        SELECT count(*) = 0 OR count(*) = (
          SELECT count(*) FROM (
            SELECT FROM
              mnemosyne.cue_sketches
              WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, v.reasonlet_id, v.generation, v.cue_id) AND true FOR UPDATE SKIP LOCKED) free)
        FROM
          mnemosyne.cue_sketches
          WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, v.reasonlet_id, v.generation, v.cue_id))) FROM mnemosyne.cue_vectors v WHERE (scope, reasonlet_id) = (_scope, _id)) IS NOT FALSE;
END $$;
