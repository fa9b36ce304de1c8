CREATE OR REPLACE FUNCTION mnemosyne.nearest_cues(_scope text, _generation integer, _sketch bit, _intent text, _size integer, _for_search boolean DEFAULT false, _is_trial boolean DEFAULT false, _radius float8 DEFAULT 1024) RETURNS TABLE (reasonlet_id uuid, cue_id bigint, sketch bit, distance float8) LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
  cues float8;
  indexed float8;
  wanted float8;
  sample_distances float8[];
  walk record;
  walked_to float8;
  cutoff float8;
  scanned_to float8;
  scanned integer;
BEGIN
  SELECT count(*) * 256, count(*) FILTER (WHERE tier = 'indexed') * 256,
         count(*) FILTER (WHERE tier = 'indexed' AND (_intent IS NULL OR intent = _intent)) * 256,
         array_agg(s.sketch <~> _sketch ORDER BY s.sketch <~> _sketch)
           FILTER (WHERE tier <> 'hidden' AND (_intent IS NULL OR intent = _intent))
  INTO cues, indexed, wanted, sample_distances FROM (
      SELECT s.tier, s.intent, s.sketch FROM mnemosyne.cue_sketches s
      WHERE (scope, generation) = (_scope, _generation) AND hashint8(s.cue_id) & 255 = 0
      ORDER BY s.intent LIMIT 4096
    ) s;

  -- A scope that has shrunk is scanned again, which misses nothing.
  IF cues >= 8192 AND wanted > 0 THEN
    _is_trial := _is_trial AND _size * 100 < indexed;
    -- A full walk also passes the cues of other scopes and intents.
    IF _is_trial OR _size * 20 < indexed * least(1, wanted / mnemosyne.cues_in_index()) THEN
      walk := mnemosyne.walk_index(_scope, _generation, _sketch, _intent, _size, _is_trial);
      walked_to := walk.farthest;
    END IF;
  END IF;

  IF walked_to IS NOT NULL THEN
    -- A walk can miss a cue, but the question itself must be found. Its sketch sorts at the place
    -- of the question's, or right beside it if the model's vectors vary in the last digits.
    RETURN QUERY
    SELECT s.*, s.sketch <~> _sketch
    FROM unnest(walk.reasonlet_ids, walk.cue_ids, walk.sketches) s (reasonlet_id, cue_id, sketch)
    UNION ALL
    SELECT s.reasonlet_id, s.cue_id, s.sketch, s.sketch <~> _sketch FROM (
      (
      SELECT s.reasonlet_id, s.cue_id, s.sketch, s.intent FROM mnemosyne.cue_sketches s
      WHERE (scope, generation) = (_scope, _generation) AND tier = 'indexed' AND NOT dormant
        AND s.sketch = _sketch
      ORDER BY s.sketch ASC LIMIT _size)
      UNION ALL (
        SELECT s.reasonlet_id, s.cue_id, s.sketch, s.intent FROM mnemosyne.cue_sketches s
        WHERE (scope, generation) = (_scope, _generation) AND tier = 'indexed' AND NOT dormant
          AND s.sketch < _sketch
        ORDER BY s.sketch DESC LIMIT 1)
      UNION ALL (
        SELECT s.reasonlet_id, s.cue_id, s.sketch, s.intent FROM mnemosyne.cue_sketches s
        WHERE (scope, generation) = (_scope, _generation) AND tier = 'indexed' AND NOT dormant
          AND s.sketch > _sketch
        ORDER BY s.sketch ASC LIMIT 1)
    ) s
    WHERE (_intent IS NULL OR intent = _intent) AND s.sketch <~> _sketch <= walked_to
      AND array_position(walk.cue_ids, s.cue_id) IS NULL;
  END IF;

  -- After a walk, only the cues outside the index are left to scan. Otherwise the sample gives a
  -- cut-off that leaves a few times _size, since sorting them all would add half to the cost.
  cutoff := coalesce(walked_to, least(_radius, sample_distances[2 + 2 * _size / 256]));

  IF _for_search THEN
    IF walked_to IS NULL THEN
      RETURN QUERY
        SELECT s.reasonlet_id, s.cue_id, NULL::"bit", s.sketch <~> _sketch FROM mnemosyne.cue_sketches s
        WHERE (scope, generation) = (_scope, _generation) AND (_intent IS NULL OR intent = _intent)
          AND s.sketch <~> _sketch <= cutoff AND tier <> 'hidden'
        ORDER BY s.cue_id;
    ELSE
      RETURN QUERY
        SELECT s.reasonlet_id, s.cue_id, NULL::"bit", s.sketch <~> _sketch FROM mnemosyne.cue_sketches s
        WHERE (scope, generation) = (_scope, _generation) AND (_intent IS NULL OR intent = _intent)
          AND s.sketch <~> _sketch <= cutoff AND tier = 'scanned'
        ORDER BY intent;
    END IF;
    distance := coalesce(walked_to, floor(cutoff) + 1);
    RETURN NEXT;
    RETURN;
  END IF;

  LOOP
    RETURN QUERY
    SELECT * FROM (
      SELECT s.reasonlet_id, s.cue_id, s.sketch, s.sketch <~> _sketch FROM mnemosyne.cue_sketches s
      WHERE (scope, generation) = (_scope, _generation) AND (_intent IS NULL OR intent = _intent)
        AND s.sketch <~> _sketch <= cutoff AND tier <> 'hidden' AND NOT dormant AND (s.sketch <~> _sketch <= scanned_to) IS NOT TRUE
          AND tier <= CASE WHEN walked_to IS NULL THEN 'indexed' ELSE 'scanned' END::mnemosyne.search_tier
      ORDER BY tier, s.sketch OFFSET 0) near ORDER BY 4, 2 LIMIT _size;
    GET DIAGNOSTICS scanned = ROW_COUNT;
    EXIT WHEN scanned = _size OR cutoff IN (walked_to, _radius);
    -- The cut-off left too few, so the rest is scanned too.
    scanned_to := cutoff;
    cutoff := _radius;
  END LOOP;
END $$;
