CREATE OR REPLACE FUNCTION mnemosyne.switch_generation(_version integer, _dimensions integer, _model text, _target integer, _pause_ms float8) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  PERFORM mnemosyne.require_reembed_target(_target, _generation);
  IF _target = _generation THEN
    RETURN 'true';
  ELSIF
    -- Counts all scopes.
    (SELECT count(*) FROM mnemosyne.cues)
      - (SELECT count(*) FROM mnemosyne.cue_sketches WHERE generation = _target) > 0 THEN
    PERFORM mnemosyne.write_setting('cues_paused_until', (extract(epoch FROM clock_timestamp()) + _pause_ms / 1000)::text);
    RETURN 'false';
  ELSIF (SELECT value FROM mnemosyne.settings WHERE key = 'next_dimensions') = (SELECT value FROM mnemosyne.settings WHERE key = 'dimensions') THEN
    PERFORM mnemosyne.write_setting('model_required', 'true');
  END IF;
  PERFORM mnemosyne.write_setting('generation', _target::text);
  PERFORM mnemosyne.write_setting('model', (SELECT value FROM mnemosyne.settings WHERE key = 'next_model'));
  PERFORM mnemosyne.write_setting('dimensions', (SELECT value FROM mnemosyne.settings WHERE key = 'next_dimensions'));
  PERFORM mnemosyne.end_reembed();
  RETURN 'true';
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = on
SET enable_bitmapscan = off
SET jit = off;
