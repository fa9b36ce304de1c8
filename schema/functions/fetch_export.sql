CREATE OR REPLACE FUNCTION mnemosyne.fetch_export(_version integer, _dimensions integer, _model text, _cursor text, _scope text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  records refcursor := _cursor;
  item json;
  part json[] := '{}';
  bytes bigint := 0;
BEGIN
  WHILE bytes < 1048576 LOOP
    FETCH records INTO item;
    IF NOT FOUND THEN
      CLOSE records;
      RETURN json_build_array(part, false);
    END IF;
    part := part || item;
    bytes := bytes + octet_length(item::text);
  END LOOP;
  RETURN json_build_array(part, true);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
SET timezone = 'UTC'
SET extra_float_digits = 1;
