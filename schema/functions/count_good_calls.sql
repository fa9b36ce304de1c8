CREATE OR REPLACE FUNCTION mnemosyne.count_good_calls(_scope text, _execution_id uuid, _met text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  run record;
  called text[];
  counting uuid[];
BEGIN
  IF NOT EXISTS (SELECT FROM mnemosyne.lessons WHERE (scope, origin, status) = (_scope, 'error', 'active')
    AND good_calls < 50) THEN
    RETURN;
  END IF;
  SELECT ended_at, record -> 'steps' AS steps, reasonlet_id, effective_success INTO run
  FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id);
  IF run.steps IS NOT NULL THEN
    SELECT array_agg(tool) INTO called
    FROM jsonb_to_recordset(run.steps) step (tool text, failed boolean) WHERE NOT failed;
  ELSIF run.effective_success THEN
    SELECT tools INTO called FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, run.reasonlet_id);
  END IF;

  counting := ARRAY(
    SELECT id FROM mnemosyne.lessons
    WHERE (scope, origin, status) = (_scope, 'error', 'active')
      AND good_calls < 50 AND tool = ANY (called) AND last_seen_on <= run.ended_at
      AND digest <> ALL (_met)
    FOR NO KEY UPDATE SKIP LOCKED);
  UPDATE mnemosyne.lessons SET good_calls = good_calls + cardinality(array_positions(called, tool))
  WHERE scope = _scope AND id = ANY (counting);
END $$;
