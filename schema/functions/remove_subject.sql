CREATE OR REPLACE FUNCTION mnemosyne.remove_subject(_version integer, _dimensions integer, _model text, _scope text, _subject_id text, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  taken record;
BEGIN
  PERFORM pg_advisory_xact_lock(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.require_read_committed();
  taken := mnemosyne.erase_subject_rows(_scope, _subject_id);
  PERFORM mnemosyne.mark_subject_erased(_scope, _subject_id);
  PERFORM mnemosyne.drop_held_errors(_scope);
  RETURN json_build_array(taken.reasonlets, taken.executions);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
