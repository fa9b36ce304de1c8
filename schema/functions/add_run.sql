CREATE OR REPLACE FUNCTION mnemosyne.add_run(_run mnemosyne.executions, _status mnemosyne.reasonlet_status, _is_first boolean, _phrasing jsonb, _generation integer, _embedding vector, _sketch bit, _lessons jsonb) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  earlier json;
BEGIN
  -- A retry has the same Reasonlet, so this lock makes it wait for a concurrent first try.
  IF _run.key_digest IS NOT NULL AND NOT _is_first THEN
    PERFORM mnemosyne.lock_metrics(_run.scope, _run.reasonlet_id);
    earlier := mnemosyne.earlier_receipt(_run);
    IF earlier IS NOT NULL THEN
      RETURN earlier;
    END IF;
  END IF;

  _run := mnemosyne.as_finished_run(_run);
  _run.run_number := mnemosyne.count_run(_run, '-', mnemosyne.verdict_letter(_run));
  IF mnemosyne.insert_executions(_run) = 0 THEN
    RAISE EXCEPTION 'idempotencyKey: already used for another request' USING ERRCODE = 'MN003';
  END IF;
  IF _embedding IS NOT NULL THEN
    PERFORM mnemosyne.learn_cue(
      _run, _status, _is_first, _phrasing, _generation, _embedding, _sketch);
  END IF;
  PERFORM mnemosyne.learn_lessons(_run, _lessons);
  RETURN mnemosyne.run_receipt(_run);
END $$;
