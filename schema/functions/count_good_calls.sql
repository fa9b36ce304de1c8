CREATE OR REPLACE FUNCTION mnemosyne.count_good_calls(_scope text, _ended_at timestamptz, _record jsonb, _reasonlet_id uuid, _met text[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  called text[];
  counting uuid[];
BEGIN
  IF _record IS NULL THEN
    SELECT tools INTO called FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _reasonlet_id);
  ELSE
    SELECT array_agg(tool) INTO called
    FROM jsonb_to_recordset(_record -> 'steps') step (tool text, failed boolean) WHERE NOT failed;
  END IF;

  counting := ARRAY(
    SELECT id FROM mnemosyne.lessons
    WHERE (scope, origin, status) = (_scope, 'error', 'active') AND tool = ANY (called)
      AND good_calls < 50 AND last_seen_on <= _ended_at AND digest <> ALL (_met)
    FOR NO KEY UPDATE SKIP LOCKED);
  IF counting <> '{}' THEN
    UPDATE mnemosyne.lessons SET good_calls = good_calls + cardinality(array_positions(called, tool))
    WHERE scope = _scope AND id = ANY (counting);
  END IF;
END $$;
