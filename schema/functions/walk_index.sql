CREATE OR REPLACE FUNCTION mnemosyne.walk_index(_scope text, _generation integer, _sketch bit, _intent text, _size integer, _counts_others boolean, OUT reasonlet_ids uuid[], OUT cue_ids bigint[], OUT sketches bit[], OUT farthest float8) LANGUAGE plpgsql STABLE SET enable_sort = off AS $$
DECLARE
  ef_search text := current_setting('hnsw.ef_search');
  iterative_scan text := current_setting('hnsw.iterative_scan');
  -- Assigning a setting's new value is quicker than PERFORM, which runs a query.
  changed text;
BEGIN
  changed := set_config('hnsw.ef_search', least(_size, 1000)::text, true);
  changed := set_config(
    'hnsw.iterative_scan', CASE WHEN _counts_others THEN 'off' ELSE 'relaxed_order' END, true);

  SELECT array_agg(reasonlet_id), array_agg(cue_id), array_agg(sketch),
         CASE WHEN _counts_others OR count(*) = _size THEN coalesce(max(sketch <~> _sketch), 0) END
  INTO reasonlet_ids, cue_ids, sketches, farthest
  FROM (
    SELECT reasonlet_id, cue_id, sketch FROM mnemosyne.cue_sketches
    WHERE tier = 'indexed' AND (scope, generation) = (_scope, _generation) AND (_intent IS NULL OR intent = _intent)
    ORDER BY sketch <~> _sketch LIMIT _size
  ) passed;

  changed := set_config('hnsw.ef_search', ef_search, true);
  changed := set_config('hnsw.iterative_scan', iterative_scan, true);
END $$;
