CREATE OR REPLACE FUNCTION mnemosyne.erase_stand_ins(_version integer, _dimensions integer, _model text, _scope text, _stand_ins jsonb, _lineage_ids text[], _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  lineages uuid[] := _lineage_ids::uuid[];
  before record;
  after record;
  clashing uuid;
BEGIN
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  SELECT count(*) AS reasonlets, coalesce(sum((
    SELECT count(*) FROM mnemosyne.cues WHERE scope = _scope AND reasonlet_id = r.id)), 0) AS cues
  INTO before FROM mnemosyne.reasonlets r WHERE scope = _scope AND lineage_id = ANY (lineages);
  PERFORM mnemosyne.erase_earlier(_scope, value, key, NULL) FROM jsonb_each_text(_stand_ins);
  SELECT count(*) AS reasonlets, coalesce(sum((
    SELECT count(*) FROM mnemosyne.cues WHERE scope = _scope AND reasonlet_id = r.id)), 0) AS cues
  INTO after FROM mnemosyne.reasonlets r WHERE scope = _scope AND lineage_id = ANY (lineages);

  SELECT id INTO clashing FROM mnemosyne.reasonlets
  WHERE scope = _scope AND lineage_id = ANY (lineages) AND version < 0;
  IF FOUND THEN
    RAISE EXCEPTION 'the scope already holds the graph or version of the procedure % under another record', clashing USING ERRCODE = 'MN003';
  END IF;
  RETURN json_build_array(before.reasonlets - after.reasonlets, greatest(0, before.cues - after.cues));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
