CREATE OR REPLACE FUNCTION mnemosyne.rewind_times(_scope text, _reasonlet_id uuid, _last_run boolean, _last_success boolean) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  latest record;
BEGIN
  IF _last_run THEN
    latest := mnemosyne.latest_run(_scope, _reasonlet_id, false);
    UPDATE mnemosyne.metrics
    SET last_executed_at = CASE WHEN runs > 0
          THEN coalesce(latest.ended_at, date_trunc('day', last_executed_at, 'UTC')) END,
        last_run_subject = CASE WHEN runs > 0 THEN latest.subject_id END
    WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id);
  END IF;
  IF _last_success THEN
    latest := mnemosyne.latest_run(_scope, _reasonlet_id, true);
    UPDATE mnemosyne.metrics
    SET last_success_at = CASE WHEN successes > 0
          THEN coalesce(latest.ended_at, date_trunc('day', last_success_at, 'UTC')) END,
        last_success_subject = CASE WHEN successes > 0 THEN latest.subject_id END
    WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id);
  END IF;
END $$;
