CREATE OR REPLACE FUNCTION mnemosyne.fail_on_hidden_marker(_scope text, _subject_id text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  own_key text := mnemosyne.marker_key(_scope);
BEGIN
  IF
    current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    INSERT INTO mnemosyne.erasure_markers (digest, erased_at)
    VALUES (mnemosyne.marker_digest(_scope, NULL), '-infinity') ON CONFLICT DO NOTHING;
  END IF;
  IF _subject_id IS NOT NULL THEN
    INSERT INTO mnemosyne.erased_subjects (scope, key, digest, erased_at)
    VALUES (_scope, own_key, mnemosyne.marker_digest(own_key, _subject_id), '-infinity')
    ON CONFLICT DO NOTHING;
  END IF;
  RAISE 'undo the probe';
EXCEPTION WHEN raise_exception THEN
END $$;
