CREATE OR REPLACE FUNCTION mnemosyne.mark_erased(_scope text, _subject_id text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO mnemosyne.erasure_markers (digest, erased_at)
  VALUES (mnemosyne.marker_digest(_scope, _subject_id), clock_timestamp())
  ON CONFLICT (digest) DO UPDATE SET erased_at = excluded.erased_at;
  -- A capture's start is known only to within a round trip. This keeps the next one clear of the marker.
  PERFORM pg_sleep(0.002);
  PERFORM mnemosyne.drop_old_markers();
END $$;
