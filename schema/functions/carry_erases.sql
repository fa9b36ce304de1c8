CREATE OR REPLACE FUNCTION mnemosyne.carry_erases(_version integer, _dimensions integer, _model text, _scope text, _times text[], _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  new_times timestamptz[] := _times::timestamptz[];
  person record;
  taken record;
  reasonlets bigint := 0;
  executions bigint := 0;
BEGIN
  PERFORM pg_advisory_xact_lock(mnemosyne.scope_lock_key(_scope));
  FOR person IN
    SELECT id, erased_at
    FROM mnemosyne.subjects_of(_scope) id, mnemosyne.subject_erased_at(_scope, id) erased_at
    WHERE erased_at = ANY (new_times)
  LOOP
    PERFORM mnemosyne.require_read_committed();
    taken := mnemosyne.erase_earlier(_scope, person.id, gen_random_uuid()::text, person.erased_at);
    reasonlets := reasonlets + taken.reasonlets;
    executions := executions + taken.executions;
  END LOOP;
  RETURN json_build_array(reasonlets, executions);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
