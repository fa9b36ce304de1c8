CREATE OR REPLACE FUNCTION mnemosyne.prune_batch(_version integer, _dimensions integer, _model text, _scope text, _leftovers_ended_before timestamptz, _executions_ended_before timestamptz, _cues_created_before timestamptz, _reasonlets_unused_since timestamptz, _batch_size integer, _kind integer, _after jsonb) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  cutoffs timestamptz[] := ARRAY[
    greatest(_leftovers_ended_before, _executions_ended_before),
    _leftovers_ended_before, _executions_ended_before, _cues_created_before,
    _reasonlets_unused_since, _cues_created_before, _cues_created_before, _cues_created_before];
  room integer := _batch_size;
  after jsonb := _after;
  taken integer;
  taken_by_kind integer[] := '{0, 0, 0, 0, 0, 0}';
  positions bigint := 0;
  inputs bigint := 0;
  stopped_at json;
BEGIN
  FOR kind IN _kind .. 8 LOOP
    CONTINUE WHEN cutoffs[kind] IS NULL;
    CASE kind
      WHEN 1 THEN
        taken := mnemosyne.cancel_abandoned_runs(_scope, cutoffs[kind], room);
      WHEN 2 THEN
        SELECT * INTO after, taken, positions, inputs
        FROM mnemosyne.prune_leftovers(_scope, cutoffs[kind], room, after);
      WHEN 3 THEN
        SELECT * INTO after, taken FROM mnemosyne.prune_executions(_scope, cutoffs[kind], room, after);
      WHEN 4 THEN
        SELECT * INTO after, taken FROM mnemosyne.prune_cues(_scope, cutoffs[kind], room, after);
      WHEN 5 THEN
        SELECT * INTO after, taken FROM mnemosyne.prune_reasonlets(_scope, cutoffs[kind], room, after);
      WHEN 6 THEN
        SELECT * INTO after, taken
        FROM mnemosyne.prune_lesson_reports(_scope, cutoffs[kind], room, after);
      WHEN 7 THEN
        SELECT * INTO after, taken FROM mnemosyne.prune_run_facts(_scope, cutoffs[kind], room, after);
      WHEN 8 THEN
        SELECT * INTO after, taken FROM mnemosyne.prune_rules(_scope, cutoffs[kind], room, after);
    END CASE;

    taken_by_kind[kind] := taken;
    room := room - taken;
    IF room = 0 THEN
      stopped_at := json_build_array(kind, after);
      EXIT;
    END IF;
    after := NULL;
  END LOOP;

  RETURN json_build_array(json_build_array(json_build_array(taken_by_kind[2], positions, inputs), taken_by_kind[3], taken_by_kind[4], taken_by_kind[5], taken_by_kind[6]), room, stopped_at);
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
SET enable_sort = off
SET enable_incremental_sort = off;
