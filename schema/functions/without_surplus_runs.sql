CREATE OR REPLACE FUNCTION mnemosyne.without_surplus_runs(_m mnemosyne.metrics, _subject_id text) RETURNS mnemosyne.metrics LANGUAGE plpgsql SET enable_sort = off AS $$
DECLARE
  surplus bigint[];
BEGIN
  PERFORM FROM mnemosyne.executions
  WHERE (subject_id, scope, reasonlet_id) = (_subject_id, _m.scope, _m.reasonlet_id)
  ORDER BY run_number OFFSET 2 LIMIT 1;
  IF NOT FOUND THEN
    RETURN _m;
  END IF;

  surplus := ARRAY(
    SELECT number FROM unnest(_m.recent_run_numbers) WITH ORDINALITY recent (number, place)
    WHERE number = _m.last_run_number OR number = ANY (ARRAY(
      SELECT run_number FROM mnemosyne.executions
      WHERE (subject_id, scope, reasonlet_id) = (_subject_id, _m.scope, _m.reasonlet_id)
        AND run_number = ANY (_m.recent_run_numbers)
      ORDER BY run_number))
    ORDER BY place OFFSET 3);
  IF cardinality(surplus) > 0 THEN
    SELECT true, string_agg(substr(_m.recent_verdicts, place::integer, 1), ''), array_agg(number)
    INTO _m.has_surplus_runs, _m.recent_verdicts, _m.recent_run_numbers
    FROM unnest(_m.recent_run_numbers) WITH ORDINALITY recent (number, place)
    WHERE number <> ALL (surplus);
  END IF;
  RETURN _m;
END $$;
