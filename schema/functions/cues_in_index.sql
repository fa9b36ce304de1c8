CREATE OR REPLACE FUNCTION mnemosyne.cues_in_index() RETURNS float8 LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN pg_relation_size('mnemosyne.cue_sketches_hnsw') / (232 + 12 * value::float8)
  FROM mnemosyne.settings WHERE key = 'hnsw_m';
END $$;
