import { UPGRADE_DEFINITIONS } from '../../../migrations/upgrade-definitions.js';
import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { SNAPSHOT_IS_FIXED } from '../erasure/isolation.js';
import { heldRecord } from './import-each-record.js';
import { countersByVerdict } from './merge-reasonlets.js';
import { PASSED_SCOPE } from '../shared/in-scope.js';

/** Gives whether any subject may have a marker in this scope. */
export const beginImportRoutine = new Routine({
  name: 'begin_import',
  parameters: { scope: 'text', fileModel: 'text' },
  returns: result.boolean,
  access: 'maintain',
  slow: true,
  declare: sql`pinned text := (SELECT value FROM mnemosyne.settings WHERE key = 'model');`,
  body: sql`
    -- One import at a time, so that the second finds the first one's records and skips them. It
    -- waits without the scope's lock, which the first may need alone to carry an erase.
    PERFORM pg_advisory_xact_lock(hashtextextended('mnemosyne import ' || _scope, 0));
    PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
    IF pinned <> _file_model THEN
      ${raise(
        'Validation',
        'the export holds vectors of "%", but the database holds vectors of "%"',
        '_file_model',
        'pinned',
      )};
    ELSIF _file_model IS NULL AND EXISTS (SELECT FROM mnemosyne.settings WHERE key = 'model_required')
    THEN
      ${raise(
        'Validation',
        'the export names no model, and the database has moved to vectors of "%"',
        'pinned',
      )};
    END IF;
    RETURN to_json(${SNAPSHOT_IS_FIXED} OR mnemosyne.marker_keys(${PASSED_SCOPE}) <> '{}'
      OR EXISTS (SELECT FROM mnemosyne.erasure_markers WHERE expires_at IS NULL));`,
});

/** Stores records of one type. `merging` says that the scope held some of the file before. */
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
  returns: result.list(heldRecord),
  access: 'write',
  slow: true,
  declare: sql`
    are_stored boolean := false;
    held json[] := '{}';`,
  body: sql`
    IF NOT _merging THEN
      are_stored := mnemosyne.import_new_records(
        _scope, _type, _rows, _generation, _embeddings, _sketches);
    END IF;
    IF NOT are_stored THEN
      held := mnemosyne.import_each_record(
        _scope, _type, _rows, _generation, _embeddings, _sketches, _merging);
    END IF;
    IF _type = 'cue' THEN
      PERFORM mnemosyne.limit_waiting_cues(_scope, _generation, cardinality(_embeddings));
    END IF;
    RETURN array_to_json(held);`,
});

export const mergeRoutine = new Routine({
  name: 'merge_reasonlets',
  parameters: { scope: 'text', rows: 'jsonb' },
  returns: result.nothing,
  access: 'write',
  slow: true,
  body: sql`
    PERFORM mnemosyne.merge_reasonlet(_scope, item) FROM jsonb_array_elements(_rows) item;
    RETURN NULL;`,
});

export const upgradeFormat1Routine = new Routine({
  name: 'upgrade_format_1',
  parameters: { scope: 'text' },
  returns: result.nothing,
  access: 'write',
  slow: true,
  body: sql`
    PERFORM mnemosyne.upgrade_definitions(_scope);
    RETURN NULL;`,
});

/** Checks what no single record shows, and applies the erases to the errors that name no subject. */
export const endImportRoutine = new Routine({
  name: 'end_import',
  parameters: { scope: 'text', line: 'integer' },
  returns: result.nothing,
  access: 'write',
  slow: true,
  declare: sql`culprit uuid;`,
  body: sql`
    SELECT id INTO culprit FROM mnemosyne.executions e
    WHERE scope = _scope AND status = 'active' AND coalesce(
      (SELECT true FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id)),
      (SELECT true FROM mnemosyne.turns WHERE (scope, execution_id) = (_scope, e.id) LIMIT 1)) IS NULL;
    IF FOUND THEN
      ${raise('Validation', 'line %: the active run % has no position or turn', '_line', 'culprit')};
    END IF;

    SELECT reasonlet_id INTO culprit FROM mnemosyne.metrics m
    WHERE scope = _scope AND (
      SELECT bool_or(stored > counted) FROM unnest(
        mnemosyne.stored_by_verdict(${PASSED_SCOPE}, m.reasonlet_id), ${countersByVerdict('m')}
      ) runs (stored, counted));
    IF FOUND THEN
      ${raise('Validation', 'line %: the procedure % counts fewer runs than it has', '_line', 'culprit')};
    END IF;
    PERFORM mnemosyne.drop_held_errors(_scope);
    RETURN NULL;`,
});

export const routines = [
  UPGRADE_DEFINITIONS,
  beginImportRoutine,
  importRoutine,
  mergeRoutine,
  upgradeFormat1Routine,
  endImportRoutine,
];
