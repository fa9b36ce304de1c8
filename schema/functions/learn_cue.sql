CREATE OR REPLACE FUNCTION mnemosyne.learn_cue(_run mnemosyne.executions, _status mnemosyne.reasonlet_status, _is_first boolean, _phrasing jsonb, _generation integer, _embedding vector, _sketch bit) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  cue mnemosyne.cues := mnemosyne.cue_of_run(_run, _phrasing);
  other_turns jsonb := CASE WHEN NOT cue.provisional THEN _phrasing -> 'other_turns' END;
  embedding vector := _embedding;
  sketch varbit := _sketch;
  added integer := 0;
BEGIN
  IF _embedding IS NULL OR _status IN ('retired', 'superseded')
     OR (cue.provisional AND NOT _is_first) THEN
    RETURN;
  ELSIF NOT _is_first THEN
    -- Before the duplicate check, so that the same request can replace a provisional cue.
    DELETE FROM mnemosyne.cues
    WHERE (scope, reasonlet_id) = (cue.scope, cue.reasonlet_id) AND provisional;
  END IF;

  FOR i IN 0 .. coalesce(jsonb_array_length(other_turns), 0) LOOP
    IF i > 0 THEN
      cue := jsonb_populate_record(cue, other_turns -> (i - 1));
      embedding := other_turns -> (i - 1) ->> 'embedding';
      sketch := other_turns -> (i - 1) ->> 'sketch';
    END IF;
    IF NOT _is_first THEN
      cue.redundancy := mnemosyne.admit_cue(
        cue, _generation, embedding, (_phrasing ->> 'near_duplicate')::real);
      CONTINUE WHEN cue.redundancy IS NULL;
    END IF;
    PERFORM mnemosyne.insert_cues(ARRAY[cue], _generation, ARRAY[embedding], ARRAY[sketch]::"bit"[]);
    added := added + 1;
  END LOOP;

  IF added > 0 THEN
    PERFORM mnemosyne.limit_waiting_cues(cue.scope, _generation, added);
  END IF;
END $$;
