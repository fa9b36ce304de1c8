CREATE OR REPLACE FUNCTION mnemosyne.nearest_reasonlets(_scope text, _generation integer, _embedding vector, _sketch bit, _intent text, _limit integer, OUT ids uuid[], OUT similarities float8[]) LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
  cues_each float8 := (
    SELECT count(*)::float8 / count(DISTINCT reasonlet_id)
    FROM (SELECT reasonlet_id FROM mnemosyne.cues WHERE scope = _scope
          ORDER BY reasonlet_id LIMIT 64) first_cues);
  -- Measured to be enough for most queries. The rest go round again for more cues.
  size integer := 30 + _limit * (2 + 0.6 * cues_each);
  radius float8 := 1024;
  scored uuid[];
  shortlist uuid[];
  distances float8[];
  taken integer;
  batch_end integer;
BEGIN
  LOOP
    -- The last entry only says how far the shortlist reaches: no nearer Reasonlet is left out.
    SELECT array_agg(reasonlet_id), array_agg(distance) INTO shortlist, distances
    FROM (
      SELECT reasonlet_id, min(distance) AS distance
      FROM mnemosyne.nearest_cues(_scope, _generation, _sketch, _intent, size,
                                  _for_search => true, _is_trial => scored IS NULL, _radius => radius)
      WHERE scored IS NULL OR reasonlet_id IS NULL OR reasonlet_id NOT IN (SELECT unnest(scored))
      GROUP BY reasonlet_id ORDER BY distance, reasonlet_id LIMIT size + 1
    ) nearest;

    -- Each batch narrows the radius, and so what is left to score.
    taken := 0;
    LOOP
      batch_end := least(
        cardinality(shortlist) - 1, width_bucket(radius, distances),
        taken + ceil(CASE WHEN similarities[_limit] IS NULL
                     THEN _limit * (1 + 0.5 / cues_each) ELSE 256 / cues_each END));
      EXIT WHEN batch_end <= taken;

      SELECT array_agg(id), array_agg(similarity) INTO ids, similarities
      FROM (
        SELECT unnest(ids) AS id, unnest(similarities) AS similarity
        UNION ALL
        SELECT id, (SELECT -min(embedding <#> _embedding) FROM mnemosyne.cue_vectors
                    WHERE (scope, reasonlet_id, generation) = (_scope, id, _generation)
                      AND (_intent IS NULL OR intent = _intent))
        FROM (SELECT unnest(shortlist[taken + 1 : batch_end]) AS id) fresh
        ORDER BY similarity DESC, id LIMIT _limit
      ) best;
      taken := batch_end;
      radius := mnemosyne.sketch_radius(coalesce(similarities[_limit], -1), vector_dims(_embedding));
    END LOOP;

    EXIT WHEN distances[cardinality(distances)] > radius;
    scored := scored || shortlist[:taken];
    size := greatest(2 * size, CASE WHEN similarities[_limit] IS NOT NULL THEN (
      SELECT (count(*) + 1) * 256 FROM (
          SELECT s.tier, s.intent, s.sketch FROM mnemosyne.cue_sketches s
          WHERE (scope, generation) = (_scope, _generation) AND hashint8(s.cue_id) & 255 = 0
          ORDER BY s.intent LIMIT 4096
        ) sample
      WHERE tier <> 'hidden' AND (_intent IS NULL OR intent = _intent) AND sketch <~> _sketch <= radius) END);
  END LOOP;
END $$;
