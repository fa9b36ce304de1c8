CREATE OR REPLACE FUNCTION mnemosyne.find_candidates(_version integer, _dimensions integer, _model text, _scope text, _embedding vector, _sketch bit, _intent text, _limit integer, _min_similarity float8, _available_tools text[], _for_advice boolean, _prefetch text[], _inherited_keys text[], _graph_digests text[], _inherits_rules boolean) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, true);
  size integer;
  nearest record;
BEGIN
  IF _generation IS NULL THEN
    RETURN '{"mnemosyne_unpinned": true}';
  END IF;
  FOREACH size IN ARRAY ARRAY[_limit, 4 * _limit] LOOP
    nearest := mnemosyne.read_candidates(
      _scope, _generation, _embedding, _sketch, _intent, size, _min_similarity,
      -- Advice also weighs the ways that the agent has no tool for.
      CASE WHEN NOT _for_advice THEN _available_tools END);
    EXIT WHEN NOT nearest.crowded;
  END LOOP;
  RETURN json_build_array(nearest.lineages, CASE WHEN _for_advice
    THEN mnemosyne.lesson_candidates(_scope COLLATE "C", _available_tools) ELSE '[]' END, CASE WHEN _for_advice THEN mnemosyne.rules_in_force(_scope COLLATE "C", _prefetch) ELSE '[]' END, CASE WHEN _inherited_keys <> '{}'
    THEN mnemosyne.standings_of(_scope COLLATE "C", _inherited_keys, _graph_digests) ELSE '[]' END, json_build_array(ARRAY(
    SELECT id FROM mnemosyne.rules
    WHERE _inherits_rules AND (scope, status) = (_scope, 'retired') AND decided_at IS NOT NULL), ARRAY(
    SELECT id FROM mnemosyne.rules
    WHERE _inherits_rules AND (scope, status) = (_scope, 'retired') AND decided_at IS NULL)));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
