CREATE OR REPLACE FUNCTION mnemosyne.read_erasure(_version integer, _dimensions integer, _model text, _scope text, _subject_id text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN to_json(date_part('epoch', mnemosyne.subject_erased_at(_scope, _subject_id)) * 1000);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
