import { ERASED_STATE } from '../connection/errors.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { SNAPSHOT_IS_FIXED } from './isolation.js';

/** Longer than a capture is under way, queues and retries included. */
const MARKER_LIFETIME = sql`interval '24 hours'`;

const markerDigest = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.marker_digest(_scope text, _subject_id text) RETURNS bytea
  LANGUAGE sql STABLE
  RETURN sha256(convert_to(concat(length(_scope), ' ', _scope, _subject_id), 'UTF8'));`;

const dropOldMarkers = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.drop_old_markers() RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    DELETE FROM mnemosyne.erasure_markers WHERE digest = ANY (ARRAY(
      SELECT digest FROM mnemosyne.erasure_markers
      WHERE erased_at < statement_timestamp() - ${MARKER_LIFETIME} FOR UPDATE SKIP LOCKED));
  END $$;`;

/** A null subject marks the whole scope. */
const markErased = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.mark_erased(_scope text, _subject_id text) RETURNS void
  LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO mnemosyne.erasure_markers (digest, erased_at)
    VALUES (mnemosyne.marker_digest(_scope, _subject_id), clock_timestamp())
    ON CONFLICT (digest) DO UPDATE SET erased_at = excluded.erased_at;
    -- A capture's start is known only to within a round trip. This keeps the next one clear of the marker.
    PERFORM pg_sleep(0.002);
    PERFORM mnemosyne.drop_old_markers();
  END $$;`;

/** Call it with the scope's lock held, so that no erase can pass between this and the write. */
const refuseIfErased = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.refuse_if_erased(
    _scope text, _subject_id text, _began_at timestamptz
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    digests bytea[] :=
      ARRAY[mnemosyne.marker_digest(_scope, NULL), mnemosyne.marker_digest(_scope, _subject_id)];
    latest timestamptz;
  BEGIN
    -- An old snapshot hides a new marker, but inserting over one is a serialization failure.
    IF ${SNAPSHOT_IS_FIXED} THEN
      BEGIN
        INSERT INTO mnemosyne.erasure_markers (digest, erased_at)
        SELECT unnest(digests), '-infinity' ON CONFLICT DO NOTHING;
        RAISE 'undo the probe';
      EXCEPTION WHEN raise_exception THEN
      END;
    END IF;

    SELECT max(erased_at) INTO latest FROM mnemosyne.erasure_markers WHERE digest = ANY (digests);
    IF latest >= _began_at THEN
      RAISE EXCEPTION 'a capture may be older than the erase at % ms, and it is now % ms',
        extract(epoch FROM latest) * 1000, extract(epoch FROM clock_timestamp()) * 1000
        USING ERRCODE = '${ERASED_STATE}';
    END IF;
  END $$;`;

export const erasedLatelyRoutine = new Routine({
  name: 'was_erased_lately',
  parameters: { scope: 'text', subjectId: 'text' },
  returns: result.boolean,
  access: 'read',
  body: sql`
    RETURN to_json(EXISTS (
      SELECT FROM mnemosyne.erasure_markers
      WHERE digest = mnemosyne.marker_digest(_scope, _subject_id)
        AND erased_at >= statement_timestamp() - ${MARKER_LIFETIME}));`,
});

export const routines = [
  markerDigest,
  dropOldMarkers,
  markErased,
  refuseIfErased,
  erasedLatelyRoutine,
];
