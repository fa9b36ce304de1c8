CREATE OR REPLACE FUNCTION mnemosyne.promote_cues(_scope text, _generation integer, _count integer) RETURNS boolean LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
  moved integer;
BEGIN
  UPDATE mnemosyne.cue_sketches SET tier = 'indexed'
  WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = ANY (ARRAY(
    SELECT ctid FROM mnemosyne.cue_sketches
    WHERE (scope, generation) = (_scope, _generation) AND tier = 'scanned' AND NOT dormant
    ORDER BY sketch LIMIT _count FOR NO KEY UPDATE SKIP LOCKED));
  GET DIAGNOSTICS moved = ROW_COUNT;
  RETURN moved = _count;
END $$;
