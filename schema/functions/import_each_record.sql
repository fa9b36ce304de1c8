CREATE OR REPLACE FUNCTION mnemosyne.import_each_record(_scope text, _type text, _rows jsonb, _generation integer, _embeddings vector[], _sketches bit[], _merging boolean) RETURNS json[] LANGUAGE plpgsql AS $$
DECLARE
  item jsonb;
  is_new boolean;
  outcome text := 'held';
  held json[] := '{}';
BEGIN
  FOR i IN 1 .. jsonb_array_length(_rows) LOOP
    item := _rows -> (i - 1);
    CASE _type
      WHEN 'erasure' THEN
        is_new := mnemosyne.import_marker(_scope, item);
      WHEN 'reasonlet' THEN
        is_new := mnemosyne.import_reasonlet(_scope, item);
      WHEN 'definition' THEN
        is_new := mnemosyne.import_definition(_scope, item);
      WHEN 'cue' THEN
        is_new := mnemosyne.import_cue(
          _scope, item, _merging, _generation, _embeddings[i], _sketches[i]);
      WHEN 'execution' THEN
        outcome := mnemosyne.import_execution(_scope, item, _merging);
        is_new := outcome = 'added';
      WHEN 'input' THEN
        is_new := mnemosyne.import_input(_scope, item);
      WHEN 'position' THEN
        is_new := mnemosyne.import_position(_scope, item);
      WHEN 'openRun' THEN
        is_new := mnemosyne.import_open_run(_scope, item);
      WHEN 'turn' THEN
        is_new := mnemosyne.import_turn(_scope, item);
      WHEN 'runFacts' THEN
        is_new := mnemosyne.import_run_facts(_scope, item);
      WHEN 'rule' THEN
        is_new := mnemosyne.import_rule(_scope, item);
      WHEN 'spentKey' THEN
        is_new := mnemosyne.import_spent_key(_scope, item ->> 'key_digest');
      WHEN 'lessonReport' THEN
        is_new := mnemosyne.import_lesson_report(item);
      WHEN 'lesson' THEN
        is_new := mnemosyne.import_lesson(item);
    END CASE;

    IF NOT is_new THEN
      held := held || json_build_array(i - 1, outcome, CASE _type
        WHEN 'reasonlet' THEN mnemosyne.pruned_until(_scope, item) END);
    END IF;
  END LOOP;
  RETURN held;
EXCEPTION
  WHEN foreign_key_violation THEN
    RAISE EXCEPTION 'line %: refers to a record that no earlier line holds', item -> 'line' USING ERRCODE = 'MN001';
  WHEN check_violation THEN
    RAISE EXCEPTION 'line %: its counters contradict each other', item -> 'line' USING ERRCODE = 'MN001';
  WHEN data_exception THEN
    RAISE EXCEPTION 'line %: holds a time or a number that is out of range', item -> 'line' USING ERRCODE = 'MN001';
  WHEN unique_violation THEN
    RAISE EXCEPTION 'line %: the scope already holds this graph, version or key under another record', item -> 'line' USING ERRCODE = 'MN003';
END $$;
