CREATE OR REPLACE FUNCTION mnemosyne.sketch_radius(_similarity float8, _dimensions integer) RETURNS float8 LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  flip float8 := acos(least(greatest(_similarity, -1), 1)) / pi();
  spread float8 := sqrt(1024 * flip * (1 - flip));
BEGIN
  -- The bits of a whole rotation are not independent, which narrows the spread by this much.
  IF _dimensions <= 1024 THEN
    spread := spread * (0.77 + 0.23 * _similarity * _similarity);
  END IF;
  RETURN least(1024 * flip + 2 * spread + 1, 1024);
END $$;
