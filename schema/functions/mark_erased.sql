CREATE OR REPLACE FUNCTION mnemosyne.mark_erased(_scope text, _subject_id text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  own_key text := mnemosyne.marker_key(_scope);
  erased timestamptz := clock_timestamp();
BEGIN
  IF _subject_id IS NULL THEN
    INSERT INTO mnemosyne.erasure_markers (digest, erased_at, expires_at)
    VALUES (mnemosyne.marker_digest(_scope, NULL), erased, erased + interval '24 hours')
    ON CONFLICT (digest) DO UPDATE SET erased_at = excluded.erased_at, expires_at = excluded.expires_at;
  ELSE
    INSERT INTO mnemosyne.erased_subjects (scope, key, digest, erased_at)
    VALUES (_scope, own_key, mnemosyne.marker_digest(own_key, _subject_id), erased)
    ON CONFLICT (scope, key, digest) DO UPDATE SET erased_at = excluded.erased_at;
  END IF;
  -- A capture's start is known only to within a round trip. Waiting keeps one that starts right
  -- after the erase from being refused.
  PERFORM pg_sleep(0.002);
  PERFORM mnemosyne.drop_old_markers();
END $$;
