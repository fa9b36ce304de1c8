CREATE OR REPLACE FUNCTION mnemosyne.start_execution(_version integer, _dimensions integer, _model text, _scope text, _run jsonb, _position text, _age_ms float8, _began_at_ms float8, _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  _began_at timestamptz := coalesce(
    to_timestamp(_began_at_ms / 1000), statement_timestamp() - _age_ms * interval '1 millisecond');
  run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);
  earlier record;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.refuse_if_erased(_scope, run.subject_id, _began_at, run.key_digest);

  -- Goes round again when a concurrent start took the key.
  LOOP
    SELECT id, request_digest INTO earlier FROM mnemosyne.executions
    WHERE (key_digest, scope) = (run.key_digest, _scope);
    IF earlier.request_digest <> run.request_digest THEN
      RAISE EXCEPTION 'idempotencyKey: already used for another request' USING ERRCODE = 'MN003';
    ELSIF FOUND THEN
      RETURN to_json(earlier.id);
    ELSIF
      EXISTS (SELECT FROM mnemosyne.spent_keys WHERE (scope, key_digest) = (_scope, run.key_digest)) THEN
      RAISE EXCEPTION 'idempotencyKey: its run has finished and was pruned' USING ERRCODE = 'MN003';
    END IF;

    run.started_at := clock_timestamp();
    IF run.parent_execution_id IS NOT NULL THEN
      -- Exports rely on a parent starting first, even if the clock was set back.
      SELECT greatest(run.started_at, started_at + interval '1 microsecond') INTO run.started_at
      FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.parent_execution_id)
      FOR KEY SHARE;
      IF NOT FOUND THEN
        RAISE EXCEPTION 'parentExecutionId: no such run in this scope' USING ERRCODE = 'MN002';
      END IF;
    END IF;
    PERFORM mnemosyne.hold_unretired(_scope, run.reasonlet_id);

    run.id := gen_random_uuid();
    EXIT WHEN mnemosyne.insert_executions(run) = 1;
  END LOOP;

  INSERT INTO mnemosyne.positions (scope, execution_id, next_ordinal, updated_at, position)
  VALUES (_scope, run.id, 0, run.started_at, _position);
  RETURN to_json(run.id);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
