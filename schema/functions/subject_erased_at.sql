CREATE OR REPLACE FUNCTION mnemosyne.subject_erased_at(_scope text, _subject_id text) RETURNS timestamptz LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  latest timestamptz := (
    SELECT erased_at FROM mnemosyne.erasure_markers
    WHERE digest = mnemosyne.marker_digest(_scope, _subject_id));
  each_key text;
BEGIN
  FOREACH each_key IN ARRAY mnemosyne.marker_keys(_scope) LOOP
    latest := greatest(latest, (
      SELECT erased_at FROM mnemosyne.erased_subjects
      WHERE (scope, key, digest) = (_scope, each_key, mnemosyne.marker_digest(each_key, _subject_id))));
  END LOOP;
  RETURN latest;
END $$;
