CREATE OR REPLACE FUNCTION mnemosyne.erase_subject(_version integer, _dimensions integer, _model text, _scope text, _subject_id text, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  report json;
BEGIN
  SELECT * INTO report FROM mnemosyne.remove_subject(_version, _dimensions, _model, _scope, _subject_id, _lock_timeout);
  PERFORM mnemosyne.drop_old_markers();
  RETURN report;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
