import * as result from '../connection/result.js';
import { raise, sql } from '../connection/routine.js';

/** A record that was not simply added. `import_execution` explains the outcomes. */
export const heldRecord = result.row({
  index: result.number,
  outcome: result.oneOf(['held', 'open', 'updated']),
  prunedUntil: result.optional(result.text),
});

export type HeldRecord = result.Parsed<typeof heldRecord>;

/** Stores records one at a time, and gives a {@link heldRecord} for each that was not simply added. */
const importEachRecord = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_each_record(
    _scope text, _type text, _rows jsonb, _generation integer, _embeddings vector[], _sketches bit[],
    _merging boolean
  ) RETURNS json[] LANGUAGE plpgsql AS $$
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
        held := held || ${heldRecord.of({
          index: 'i - 1',
          outcome: 'outcome',
          prunedUntil: sql`CASE _type
            WHEN 'reasonlet' THEN mnemosyne.pruned_until(_scope, item) END`,
        })};
      END IF;
    END LOOP;
    RETURN held;
  EXCEPTION
    WHEN foreign_key_violation THEN
      ${raise('Validation', 'line %: refers to a record that no earlier line holds', `item -> 'line'`)};
    WHEN check_violation THEN
      ${raise('Validation', 'line %: its counters contradict each other', `item -> 'line'`)};
    WHEN data_exception THEN
      ${raise('Validation', 'line %: holds a time or a number that is out of range', `item -> 'line'`)};
    WHEN unique_violation THEN
      ${raise(
        'InvalidState',
        'line %: the scope already holds this graph, version or key under another record',
        `item -> 'line'`,
      )};
  END $$;`;

export const routines = [importEachRecord];
