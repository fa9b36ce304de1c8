CREATE OR REPLACE FUNCTION mnemosyne.reset_cue_pause(_version integer, _dimensions integer, _model text, _target integer, _pause_ms float8) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  until text;
BEGIN
  PERFORM mnemosyne.lock_reembed();
  IF _target = (
    CASE WHEN (SELECT value FROM mnemosyne.settings WHERE key = 'next_model') IS NOT NULL
      THEN (SELECT value FROM mnemosyne.settings WHERE key = 'next_generation')::integer END) THEN
    until := (extract(epoch FROM clock_timestamp()) + _pause_ms / 1000)::text;
    UPDATE mnemosyne.settings SET value = until WHERE key = 'cues_paused_until';
  END IF;
  RETURN NULL;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
