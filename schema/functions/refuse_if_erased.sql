CREATE OR REPLACE FUNCTION mnemosyne.refuse_if_erased(_scope text, _subject_id text, _began_at timestamptz, _key_digest text DEFAULT NULL) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  latest timestamptz;
BEGIN
  IF
    current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    PERFORM mnemosyne.fail_on_hidden_marker(_scope, _subject_id);
  END IF;

  latest := mnemosyne.subject_erased_at(_scope, _subject_id);
  IF latest IS NOT NULL AND _key_digest IS NOT NULL THEN
    IF
      EXISTS (SELECT FROM mnemosyne.spent_keys WHERE (scope, key_digest) = (_scope, encode(mnemosyne.marker_digest('erased key', _key_digest), 'hex'))) THEN
      RAISE EXCEPTION 'idempotencyKey: its run was erased with its subject' USING ERRCODE = 'MN003';
    END IF;
  END IF;

  latest := greatest(latest, (
    SELECT erased_at FROM mnemosyne.erasure_markers
    WHERE digest = mnemosyne.marker_digest(_scope, NULL)
      AND erased_at >= statement_timestamp() - interval '24 hours'));
  IF latest >= _began_at THEN
    RAISE EXCEPTION 'a capture may be older than the erase at % ms, and it is now % ms',
      extract(epoch FROM latest) * 1000, extract(epoch FROM clock_timestamp()) * 1000
      USING ERRCODE = 'MN005';
  END IF;
END $$;
