CREATE OR REPLACE FUNCTION mnemosyne.mark_subject_erased(_scope text, _subject_id text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  own_key text := mnemosyne.marker_key(_scope);
BEGIN
  INSERT INTO mnemosyne.erased_subjects (scope, key, digest, erased_at)
  VALUES (_scope, own_key, mnemosyne.marker_digest(own_key, _subject_id), clock_timestamp())
  ON CONFLICT (scope, key, digest) DO UPDATE SET erased_at = excluded.erased_at;
  -- So that a capture which starts right after the erase is not refused.
  PERFORM pg_sleep(0.002);
END $$;
