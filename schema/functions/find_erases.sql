CREATE OR REPLACE FUNCTION mnemosyne.find_erases(_version integer, _dimensions integer, _model text, _scope text, _subject_ids text[], _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  IF
    current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    PERFORM mnemosyne.fail_on_hidden_marker(_scope, id) FROM unnest(_subject_ids) id;
  END IF;
  RETURN to_json(ARRAY(
    SELECT json_build_array(id, date_part('epoch', erased_at) * 1000)
    FROM unnest(_subject_ids) id, mnemosyne.subject_erased_at(_scope, id) erased_at
    WHERE erased_at IS NOT NULL));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
