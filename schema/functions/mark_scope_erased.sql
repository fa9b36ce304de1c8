CREATE OR REPLACE FUNCTION mnemosyne.mark_scope_erased(_scope text, _erased_at timestamptz) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO mnemosyne.erasure_markers (digest, erased_at, expires_at)
  VALUES (mnemosyne.marker_digest(_scope, NULL), _erased_at, _erased_at + interval '24 hours')
  ON CONFLICT (digest) DO UPDATE SET erased_at = excluded.erased_at, expires_at = excluded.expires_at;
  -- So that a capture which starts right after the erase is not refused.
  PERFORM pg_sleep(0.002);
  PERFORM mnemosyne.drop_old_markers();
END $$;
