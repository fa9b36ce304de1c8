CREATE OR REPLACE FUNCTION mnemosyne.agreed_next_step(_steps jsonb[]) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  way jsonb;
  votes bigint;
  changed jsonb;
BEGIN
  SELECT step - 'changedArguments', count(*) INTO way, votes FROM unnest(_steps) step
  GROUP BY 1 HAVING count(*) >= 2 AND 2 * count(*) > cardinality(_steps);
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;

  SELECT jsonb_agg(name ORDER BY name) INTO changed FROM (
    SELECT name FROM unnest(_steps) step, jsonb_array_elements_text(step -> 'changedArguments') name
    WHERE step - 'changedArguments' = way GROUP BY name HAVING 2 * count(*) > votes) agreed;
  -- A bare retry would be advice that none of them gave.
  IF changed IS NULL AND 2 * (SELECT count(*) FROM unnest(_steps) step
    WHERE step - 'changedArguments' = way AND step -> 'changedArguments' -> 0 IS NULL) <= votes THEN
    RETURN NULL;
  END IF;
  RETURN jsonb_strip_nulls(way || jsonb_build_object('changedArguments', changed));
END $$;
