CREATE OR REPLACE FUNCTION mnemosyne.list_rules(_version integer, _dimensions integer, _model text, _scope text, _kind text, _status text, _tool text, _limit integer, _cursor text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN array_to_json(ARRAY(
    SELECT json_build_array(mnemosyne.cursor_at(r.created_at, r.id), json_build_array(json_build_array(r.id, r.spec, r.origin, r.status, r.decided_at IS NOT NULL AND r.status = 'active', r.evidence), date_part('epoch', r.created_at) * 1000))
    FROM mnemosyne.rules r
    WHERE scope = _scope AND (_status IS NULL OR status = _status)
      AND (_kind IS NULL OR spec ->> 'kind' = _kind) AND (_tool IS NULL OR spec ->> 'tool' = _tool)
      AND (_cursor IS NULL OR (r.created_at, r.id) <
        (mnemosyne.cursor_time(_cursor), mnemosyne.cursor_id(_cursor)))
    ORDER BY r.created_at DESC, r.id DESC LIMIT _limit + 1));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
