CREATE OR REPLACE FUNCTION mnemosyne.nearest_reasonlets(_scope text, _generation integer, _embedding vector, _sketch bit, _intent text, _limit integer, OUT ids uuid[], OUT similarities float8[]) LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
  cues float8;
  indexed_cues float8;
  wanted_cues float8;
  sample_distances float8[];
  cues_each float8;
  share float8;
  glances boolean;
  by_index boolean;
  size integer;
  shortlist record;
  best record;
  seen uuid[] := '{}';
  radius float8 := 1025;
  reached float8 := -1;
  batch_start integer;
  batch_end integer;
  unindexed uuid[];
BEGIN
  SELECT count(*) * 256,
         count(*) FILTER (WHERE tier = 'indexed') * 256,
         count(*) FILTER (WHERE tier = 'indexed' AND (_intent IS NULL OR intent = _intent)) * 256,
         coalesce(array_agg(sketch <~> _sketch ORDER BY sketch <~> _sketch)
                    FILTER (WHERE tier <> 'hidden' AND (_intent IS NULL OR intent = _intent)), '{}')
  INTO cues, indexed_cues, wanted_cues, sample_distances
  FROM (
      SELECT s.tier, s.intent, s.sketch FROM mnemosyne.cue_sketches s
      WHERE (scope, generation) = (_scope, _generation) AND hashint8(s.cue_id) & 255 = 0
      ORDER BY s.intent LIMIT 4096
    ) sample;

  -- The sample is too coarse to tell a small scope, so one that may be small is counted.
  IF cues < 2048 THEN
    best := mnemosyne.nearest_in_small_scope(_scope, _generation, _embedding, _intent, _limit);
    IF best.ids IS NOT NULL THEN
      ids := best.ids;
      similarities := best.similarities;
      RETURN;
    END IF;
  END IF;

  SELECT count(*)::float8 / count(DISTINCT reasonlet_id) INTO cues_each
  FROM (SELECT reasonlet_id FROM mnemosyne.cues WHERE scope = _scope
        ORDER BY reasonlet_id LIMIT 64) first_cues;
  -- A scope that has shrunk is scanned again, which misses nothing.
  IF cues >= 8192 AND wanted_cues > 0 THEN
    share := mnemosyne.index_share(wanted_cues);
  END IF;
  -- Measured to be enough for most queries. The rest go round again with a longer shortlist.
  size := 30 + _limit * (2 + 0.6 * cues_each);
  -- Cues of other scopes or intents lengthen a walk only if they lie within the radius. So where it
  -- costs little beside a scan, the first walk is as short as if there were none.
  glances := share IS NOT NULL AND 4 * size * 25 < indexed_cues;

  LOOP
    by_index := glances OR (size / share * 25 < indexed_cues) IS TRUE;
    IF by_index THEN
      shortlist := mnemosyne.shortlist_by_index(
        _scope, _generation, _sketch, _intent,
        least(CASE WHEN glances THEN size ELSE size / share END, 1000)::integer, size, glances);
      glances := false;
    ELSE
      -- By the sample, this cut-off leaves a few times as many cues as are wanted.
      shortlist := mnemosyne.shortlist_by_scan(
        _scope, _generation, _sketch, _intent,
        least(radius, sample_distances[2 + 2 * size / 256]), cues_each >= 2, size);
    END IF;

    -- Each batch narrows the radius, and so what is left to score. What an earlier shortlist
    -- reached is nearly all scored, and goes in the first batch.
    batch_start := 1;
    WHILE shortlist.ids IS NOT NULL LOOP
      batch_end := batch_start - 1 + CASE WHEN similarities[_limit] IS NULL
        THEN ceil(_limit * (1 + 0.5 / cues_each)) ELSE ceil(256 / cues_each) END;
      batch_end := greatest(batch_end, width_bucket(reached, shortlist.distances));
      batch_end := least(batch_end, width_bucket(radius, shortlist.distances));
      EXIT WHEN batch_end < batch_start;

      best := mnemosyne.score_batch(_scope, _generation, _embedding, _intent, _limit,
                                    shortlist.ids[batch_start : batch_end], seen, ids, similarities);
      ids := best.ids;
      similarities := best.similarities;
      seen := seen || shortlist.ids[batch_start : batch_end];
      radius := mnemosyne.sketch_radius(coalesce(similarities[_limit], -1), vector_dims(_embedding));
      batch_start := batch_end + 1;
    END LOOP;

    reached := shortlist.reach;
    EXIT WHEN reached > radius;
    size := greatest(2 * size, CASE WHEN similarities[_limit] IS NOT NULL
      THEN (width_bucket(radius, sample_distances) + 1) * 256 END);
  END LOOP;

  IF by_index THEN
    unindexed := mnemosyne.unindexed_within(_scope, _generation, _sketch, _intent, radius);
  END IF;
  IF cardinality(unindexed) > 0 THEN
    best := mnemosyne.score_batch(
      _scope, _generation, _embedding, _intent, _limit, unindexed, seen, ids, similarities);
    ids := best.ids;
    similarities := best.similarities;
  END IF;
END $$;
