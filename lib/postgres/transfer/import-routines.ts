import { raise, Routine, snakeCase, sql } from '../connection/routine.js';
import { metricsFields } from './records.js';
import type { RecordType } from './records.js';

export const beginImportRoutine = new Routine({
  name: 'begin_import',
  parameters: { scope: 'text', fileModel: 'text' },
  access: 'write',
  usesVectors: true,
  declare: sql`pinned text;`,
  body: sql`
    INSERT INTO mnemosyne.settings (key, value)
    SELECT 'model', _file_model WHERE _file_model IS NOT NULL ON CONFLICT DO NOTHING;
    SELECT value INTO pinned FROM mnemosyne.settings WHERE key = 'model';
    IF pinned <> _file_model THEN
      ${raise(
        'Validation',
        'the export holds vectors of "%", but the database holds vectors of "%"',
        '_file_model',
        'pinned',
      )};
    END IF;
    RETURN NULL;`,
});

const asRow = (table: string) => sql`jsonb_populate_record(NULL::mnemosyne.${table}, item)`;
const insertInto = (table: string) =>
  sql`INSERT INTO mnemosyne.${table} SELECT * FROM ${asRow(table)}`;
const METRICS_COLUMNS = Object.keys(metricsFields).map(snakeCase).join(', ');

const skipIfIn = (table: string) => sql`
  IF EXISTS (SELECT FROM mnemosyne.${table} WHERE (scope, id) = (_scope, (item ->> 'id')::uuid)) THEN
    skipped := skipped || i;
    CONTINUE;
  END IF;`;

/** How each type of record, in `item`, is stored. */
const STORE: Record<RecordType, string> = {
  reasonlet: sql`
    ${skipIfIn('reasonlets')}
    INSERT INTO mnemosyne.reasonlets SELECT * FROM mnemosyne.to_reasonlet_row(_scope, item);
    INSERT INTO mnemosyne.metrics (scope, reasonlet_id, ${METRICS_COLUMNS})
    SELECT _scope, (item ->> 'id')::uuid, ${METRICS_COLUMNS} FROM ${asRow('metrics')};`,
  definition: sql`${insertInto('definitions')};`,
  cue: sql`
    cue := ${asRow('cues')};
    tier := mnemosyne.tier_for_new_cues(_scope, _generation, (
      SELECT status FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, cue.reasonlet_id)));
    PERFORM mnemosyne.insert_cue(cue, _generation, _embeddings[i], _sketches[i], tier),
            mnemosyne.promote_cues(_scope, _generation, tier);`,
  execution: sql`
    ${skipIfIn('executions')}
    run := ${asRow('executions')};
    -- A parent that was skipped with its Reasonlet may not be here.
    IF _merging AND run.parent_execution_id IS NOT NULL THEN
      run.parent_execution_id := (
        SELECT id FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.parent_execution_id));
    END IF;
    IF NOT mnemosyne.insert_execution(run) THEN
      RAISE unique_violation;
    END IF;`,
  position: sql`${insertInto('positions')};`,
  input: sql`${insertInto('inputs')};`,
  spentKey: sql`
    ${insertInto('spent_keys')} ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
      skipped := skipped || i;
    END IF;`,
};

/** Stores records of one type, and gives the positions, from 1, of those already there. */
export const importRoutine = new Routine({
  name: 'import_records',
  parameters: {
    scope: 'text',
    type: 'text',
    rows: 'jsonb',
    embeddings: 'vector[]',
    sketches: 'bit[]',
    merging: 'boolean',
  },
  access: 'write',
  slow: true,
  declare: sql`
    item jsonb;
    cue mnemosyne.cues;
    run mnemosyne.executions;
    tier mnemosyne.search_tier;
    skipped integer[] := '{}';`,
  body: sql`
    BEGIN
      FOR i IN 1 .. jsonb_array_length(_rows) LOOP
        item := _rows -> (i - 1);
        CASE _type
          ${Object.entries(STORE)
            .map(([type, statements]) => sql`WHEN '${type}' THEN ${statements}`)
            .join('\n')}
        END CASE;
      END LOOP;
    EXCEPTION
      WHEN foreign_key_violation THEN
        ${raise('Validation', 'line %: refers to a record that no earlier line holds', `item -> 'line'`)};
      WHEN check_violation THEN
        ${raise('Validation', 'line %: its counters contradict each other', `item -> 'line'`)};
      WHEN unique_violation THEN
        ${raise(
          'InvalidState',
          'line %: the scope already holds this graph, version or key under another record',
          `item -> 'line'`,
        )};
    END;
    RETURN array_to_json(skipped);`,
});

export const routines = [beginImportRoutine, importRoutine];
