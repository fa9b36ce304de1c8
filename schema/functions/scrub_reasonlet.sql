CREATE OR REPLACE FUNCTION mnemosyne.scrub_reasonlet(_metrics mnemosyne.metrics, _subject_id text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  scrubbed timestamptz := clock_timestamp();
  oldest record;
BEGIN
  UPDATE mnemosyne.metrics
  SET used_until = greatest(used_until, least(
    (date_trunc('day', last_executed_at, 'UTC') AT TIME ZONE 'UTC' + interval '24 hours') AT TIME ZONE 'UTC', scrubbed))
  WHERE (scope, reasonlet_id, last_run_subject)
      = (_metrics.scope, _metrics.reasonlet_id, _subject_id);
  PERFORM mnemosyne.rewind_times(
    _metrics.scope, _metrics.reasonlet_id,
    _metrics.last_run_subject = _subject_id, _metrics.last_success_subject = _subject_id);

  -- The intent now comes from the oldest cue, so an erase of its subject must find this row.
  SELECT subject_id, intent INTO oldest FROM mnemosyne.cues
  WHERE (scope, reasonlet_id) = (_metrics.scope, _metrics.reasonlet_id) ORDER BY id LIMIT 1;
  UPDATE mnemosyne.reasonlets
  SET source = NULL, created_at = date_trunc('day', created_at, 'UTC'),
      subject_id = CASE WHEN NOT authored THEN oldest.subject_id END,
      intent = CASE WHEN authored THEN intent ELSE oldest.intent END
  WHERE (scope, id) = (_metrics.scope, _metrics.reasonlet_id)
    AND subject_id IS NOT DISTINCT FROM _subject_id;
END $$;
