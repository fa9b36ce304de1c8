CREATE OR REPLACE FUNCTION mnemosyne.all_runs_by_origin(_imported jsonb, _origin uuid, _runs bigint) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  own numeric := _runs - (SELECT coalesce(sum(value::numeric), 0) FROM jsonb_each(_imported));
BEGIN
  RETURN coalesce(_imported, '{}')
    || CASE WHEN own > 0 THEN jsonb_build_object(_origin, own) ELSE '{}' END;
END $$;
