import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { eraseReport, SNAPSHOT_IS_FIXED } from '../erasure/isolation.js';

/** Every capture does one look-up for each key. An import adds the keys of its source scopes. */
const MOST_MARKER_KEYS = 100;

/** False if the scope holds it, or a later one. */
const importMarker = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_marker(_scope text, _item jsonb) RETURNS boolean
  LANGUAGE plpgsql AS $$
  DECLARE
    erased timestamptz := _item ->> 'erased_at';
  BEGIN
    IF erased > clock_timestamp() + interval '5 minutes' THEN
      ${raise('Validation', 'line %: erasedAt: lies in the future', `_item -> 'line'`)};
    ELSIF cardinality(array_remove(mnemosyne.marker_keys(_scope), _item ->> 'key')) >= ${MOST_MARKER_KEYS} THEN
      ${raise('Validation', `line %: key: a scope holds markers of at most ${MOST_MARKER_KEYS} keys`, `_item -> 'line'`)};
    END IF;
    INSERT INTO mnemosyne.erased_subjects AS held (scope, key, digest, erased_at)
    VALUES (_scope, _item ->> 'key', decode(_item ->> 'digest', 'hex'), erased)
    ON CONFLICT (scope, key, digest) DO UPDATE SET erased_at = excluded.erased_at
    WHERE held.erased_at < excluded.erased_at;
    RETURN FOUND;
  END $$;`;

/** Applies the erases of these times, whose markers were just imported, to what the scope holds. */
export const carryErasesRoutine = new Routine({
  name: 'carry_erases',
  parameters: { scope: 'text', times: 'text[]' },
  returns: eraseReport,
  access: 'erase',
  slow: true,
  declare: sql`
    new_times timestamptz[] := _times::timestamptz[];
    person record;
    taken record;
    reasonlets bigint := 0;
    executions bigint := 0;`,
  body: sql`
    FOR person IN
      SELECT id, erased_at
      FROM mnemosyne.subjects_of(_scope) id, mnemosyne.subject_erased_at(_scope, id) erased_at
      WHERE erased_at = ANY (new_times)
    LOOP
      PERFORM mnemosyne.require_read_committed();
      taken := mnemosyne.erase_earlier(_scope, person.id, gen_random_uuid()::text, person.erased_at);
      reasonlets := reasonlets + taken.reasonlets;
      executions := executions + taken.executions;
    END LOOP;
    RETURN ${eraseReport.of({ reasonlets: 'reasonlets', executions: 'executions' })};`,
});

const erase = result.row({ subjectId: result.text, erasedAt: result.time });

export const findErasesRoutine = new Routine({
  name: 'find_erases',
  parameters: { scope: 'text', subjectIds: 'text[]' },
  returns: result.list(erase),
  access: 'write',
  slow: true,
  body: sql`
    IF ${SNAPSHOT_IS_FIXED} THEN
      PERFORM mnemosyne.fail_on_hidden_marker(_scope, id) FROM unnest(_subject_ids) id;
    END IF;
    RETURN to_json(ARRAY(
      SELECT ${erase.of({ subjectId: 'id', erasedAt: 'erased_at' })}
      FROM unnest(_subject_ids) id, mnemosyne.subject_erased_at(_scope, id) erased_at
      WHERE erased_at IS NOT NULL));`,
});

const gone = result.row({ reasonlets: result.number, cues: result.number });

const countIn = (lineages: string, into: string) => sql`
  SELECT count(*) AS reasonlets, coalesce(sum((
    SELECT count(*) FROM mnemosyne.cues WHERE scope = _scope AND reasonlet_id = r.id)), 0) AS cues
  INTO ${into} FROM mnemosyne.reasonlets r WHERE scope = _scope AND lineage_id = ANY (${lineages})`;

/** `standIns` has each one's subject. Gives what went with them from these lineages. */
export const eraseStandInsRoutine = new Routine({
  name: 'erase_stand_ins',
  parameters: { scope: 'text', standIns: 'jsonb', lineageIds: 'text[]' },
  returns: gone,
  access: 'write',
  slow: true,
  declare: sql`
    lineages uuid[] := _lineage_ids::uuid[];
    before record;
    after record;
    clashing uuid;`,
  body: sql`
    ${countIn('lineages', 'before')};
    PERFORM mnemosyne.erase_earlier(_scope, value, key, NULL) FROM jsonb_each_text(_stand_ins);
    ${countIn('lineages', 'after')};

    SELECT id INTO clashing FROM mnemosyne.reasonlets
    WHERE scope = _scope AND lineage_id = ANY (lineages) AND version < 0;
    IF FOUND THEN
      ${raise(
        'InvalidState',
        'the scope already holds the graph or version of the procedure % under another record',
        'clashing',
      )};
    END IF;
    RETURN ${gone.of({
      reasonlets: 'before.reasonlets - after.reasonlets',
      cues: 'greatest(0, before.cues - after.cues)',
    })};`,
});

export const routines = [importMarker, carryErasesRoutine, findErasesRoutine, eraseStandInsRoutine];
