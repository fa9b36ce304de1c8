CREATE OR REPLACE FUNCTION mnemosyne.pin_model(_version integer, _dimensions integer, _model text, _other_model text, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  IF coalesce(_model, _other_model) IS NOT NULL
     AND NOT EXISTS (SELECT FROM mnemosyne.settings WHERE key = 'model') THEN
    INSERT INTO mnemosyne.settings (key, value) VALUES ('model', coalesce(_model, _other_model))
    ON CONFLICT DO NOTHING;
  END IF;
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
