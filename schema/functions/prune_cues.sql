CREATE OR REPLACE FUNCTION mnemosyne.prune_cues(_scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer) LANGUAGE plpgsql AS $$
DECLARE
  locked tid[];
BEGIN
  SELECT coalesce(array_agg(c.ctid), '{}'), count(*),
         (array_agg(jsonb_build_array(c.reasonlet_id, c.id)))[count(*)]
  INTO locked, taken, resume_after
  FROM (
    SELECT c.ctid, c.reasonlet_id, c.id FROM mnemosyne.cues c
    WHERE c.scope = _scope AND (c.reasonlet_id, c.id) > (coalesce(resume_after ->> 0, '00000000-0000-0000-0000-000000000000')::uuid, coalesce(resume_after ->> 1, '0')::bigint) AND c.definition_key IS NULL AND c.created_at < _cutoff
      AND
        (
        SELECT count(*) = 0 OR count(*) = (
          SELECT count(*) FROM (
            SELECT FROM mnemosyne.cue_vectors v WHERE (scope, reasonlet_id, cue_id) = (_scope, c.reasonlet_id, c.id) AND true FOR UPDATE SKIP LOCKED) free)
        FROM mnemosyne.cue_vectors v WHERE (scope, reasonlet_id, cue_id) = (_scope, c.reasonlet_id, c.id)) AND (SELECT bool_and((
          SELECT count(*) = 0 OR count(*) = (
            SELECT count(*) FROM (
              SELECT FROM
                mnemosyne.cue_sketches
                WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, v.reasonlet_id, v.generation, v.cue_id) AND true FOR UPDATE SKIP LOCKED) free)
          FROM
            mnemosyne.cue_sketches
            WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, v.reasonlet_id, v.generation, v.cue_id))) FROM mnemosyne.cue_vectors v WHERE (scope, reasonlet_id, cue_id) = (_scope, c.reasonlet_id, c.id)) IS NOT FALSE
    ORDER BY c.reasonlet_id, c.id LIMIT _size FOR UPDATE SKIP LOCKED
  ) c;
  DELETE FROM mnemosyne.cues WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (locked);
END $$;
