CREATE OR REPLACE FUNCTION mnemosyne.refuse_if_erased(_scope text, _subject_id text, _began_at timestamptz) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  digests bytea[] :=
    ARRAY[mnemosyne.marker_digest(_scope, NULL), mnemosyne.marker_digest(_scope, _subject_id)];
  latest timestamptz;
BEGIN
  -- An old snapshot hides a new marker, but inserting over one is a serialization failure.
  IF
    current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    BEGIN
      INSERT INTO mnemosyne.erasure_markers (digest, erased_at)
      SELECT unnest(digests), '-infinity' ON CONFLICT DO NOTHING;
      RAISE 'undo the probe';
    EXCEPTION WHEN raise_exception THEN
    END;
  END IF;

  SELECT max(erased_at) INTO latest FROM mnemosyne.erasure_markers WHERE digest = ANY (digests);
  IF latest >= _began_at THEN
    RAISE EXCEPTION 'a capture may be older than the erase at % ms, and it is now % ms',
      extract(epoch FROM latest) * 1000, extract(epoch FROM clock_timestamp()) * 1000
      USING ERRCODE = 'MN005';
  END IF;
END $$;
