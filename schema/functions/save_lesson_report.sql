CREATE OR REPLACE FUNCTION mnemosyne.save_lesson_report(_report mnemosyne.lesson_reports) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  held mnemosyne.lesson_reports;
BEGIN
  IF NOT mnemosyne.has_reported(_report.scope, _report.digest, _report.subject_id) THEN
    INSERT INTO mnemosyne.lesson_reports (scope, encoded_digest, digest, subject_id, seen_at, trusted, arguments_bucket, met_at, execution_id, succeeded, next_step)
    VALUES (_report.scope, _report.encoded_digest, _report.digest, _report.subject_id, _report.seen_at, _report.trusted, _report.arguments_bucket, _report.met_at, _report.execution_id, _report.succeeded, _report.next_step)
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
      RETURN true;
    END IF;
  END IF;

  SELECT * INTO held FROM mnemosyne.lesson_reports
  WHERE (scope, digest, subject_id) = (_report.scope, _report.digest, _report.subject_id)
  FOR NO KEY UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN false;
  END IF;

  -- A report with no bucket dates from before texts were checked, and gives way to one with.
  IF held.arguments_bucket IS NULL AND _report.arguments_bucket IS NOT NULL THEN
    held.trusted := false;
    held.next_step := NULL;
  END IF;
  IF NOT held.trusted AND _report.arguments_bucket IS NOT NULL THEN
    held.trusted := _report.trusted;
    held.arguments_bucket := _report.arguments_bucket;
  END IF;
  IF _report.next_step IS NOT NULL AND (held.next_step IS NULL OR
     (_report.succeeded, _report.seen_at) > (held.succeeded, held.seen_at)) THEN
    held.execution_id := _report.execution_id;
    held.succeeded := _report.succeeded;
    held.next_step := _report.next_step;
  END IF;
  UPDATE mnemosyne.lesson_reports
  SET seen_at = greatest(seen_at, _report.seen_at), trusted = held.trusted,
      arguments_bucket = held.arguments_bucket, met_at = coalesce(_report.met_at, met_at),
      execution_id = held.execution_id, succeeded = held.succeeded, next_step = held.next_step
  WHERE (scope, digest, subject_id) = (held.scope, held.digest, held.subject_id);
  RETURN false;
END $$;
