CREATE OR REPLACE FUNCTION mnemosyne.begin_apply(_version integer, _dimensions integer, _model text, _scope text, _keys text[], _graph_digests text[], _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.lock_all_lineages(_scope);
  RETURN json_build_array(mnemosyne.playbook_of(_scope COLLATE "C", NULL), ARRAY(
    SELECT key FROM unnest(_keys, _graph_digests) wanted (key, digest)
    WHERE (SELECT status = 'retired' FROM mnemosyne.reasonlets
           WHERE (graph_digest, scope) = (wanted.digest, _scope)
             AND coalesce(definition_key = wanted.key, true)
           ORDER BY definition_key NULLS LAST LIMIT 1)));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
