import { ERASED_STATE } from '../connection/errors.js';
import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { isSpent } from '../shared/execution-rows.js';
import { SNAPSHOT_IS_FIXED } from './isolation.js';

/*
 * A person's marker lasts as long as its scope, in `erased_subjects`. A scope's own marker is in
 * `erasure_markers`, which names no scope. That table also holds the markers of people who were
 * erased before schema 13, with their scope's name for a key.
 */

/** Longer than a capture is under way, queues and retries included. */
const SCOPE_MARKER_LIFETIME = sql`interval '24 hours'`;

/** A scope's own marker has its name for a key, and no subject. */
const markerDigest = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.marker_digest(_scope text, _subject_id text) RETURNS bytea
  LANGUAGE sql STABLE
  RETURN sha256(convert_to(concat(length(_scope), ' ', _scope, _subject_id), 'UTF8'));`;

/** Differs for each scope and database, so that one person's markers cannot be linked. */
const markerKey = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.marker_key(_scope text) RETURNS text
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN (
      SELECT encode(sha256(convert_to(concat('marker ', _scope, ' ', value), 'UTF8')), 'hex')
      FROM mnemosyne.settings WHERE key = 'sealing_secret');
  END $$;`;

/** The scope's own key, and those of the scopes that it was imported from, where a marker has them. */
const markerKeys = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.marker_keys(_scope text) RETURNS text[]
  LANGUAGE plpgsql STABLE AS $$
  DECLARE
    keys text[] := '{}';
    next_key text := '';
  BEGIN
    LOOP
      SELECT key INTO next_key FROM mnemosyne.erased_subjects
      WHERE scope = _scope AND key > next_key ORDER BY key LIMIT 1;
      EXIT WHEN NOT FOUND;
      keys := keys || next_key;
    END LOOP;
    RETURN keys;
  END $$;`;

/** The time of the subject's latest erase, or null. */
const subjectErasedAt = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.subject_erased_at(_scope text, _subject_id text)
  RETURNS timestamptz LANGUAGE plpgsql STABLE STRICT AS $$
  DECLARE
    latest timestamptz := (
      SELECT erased_at FROM mnemosyne.erasure_markers
      WHERE digest = mnemosyne.marker_digest(_scope, _subject_id));
    each_key text;
  BEGIN
    FOREACH each_key IN ARRAY mnemosyne.marker_keys(_scope) LOOP
      latest := greatest(latest, (
        SELECT erased_at FROM mnemosyne.erased_subjects
        WHERE (scope, key, digest) = (_scope, each_key, mnemosyne.marker_digest(each_key, _subject_id))));
    END LOOP;
    RETURN latest;
  END $$;`;

/** It looks first, because on Citus any write to this table involves every node. */
const dropOldMarkers = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.drop_old_markers() RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    old bytea[] := ARRAY(
      SELECT digest FROM mnemosyne.erasure_markers WHERE expires_at < statement_timestamp());
  BEGIN
    IF old <> '{}' THEN
      old := ARRAY(
        SELECT digest FROM mnemosyne.erasure_markers
        WHERE digest = ANY (old) AND expires_at < statement_timestamp() FOR UPDATE SKIP LOCKED);
      DELETE FROM mnemosyne.erasure_markers WHERE digest = ANY (old);
    END IF;
  END $$;`;

export const dropOldMarkersRoutine = new Routine({
  name: 'prune_markers',
  parameters: {},
  returns: result.nothing,
  access: 'maintain',
  slow: true,
  body: sql`
    PERFORM mnemosyne.drop_old_markers();
    RETURN NULL;`,
});

/** A capture's start is known only to within a round trip. */
const OUTWAIT_ROUND_TRIP = sql`
  -- So that a capture which starts right after the erase is not refused.
  PERFORM pg_sleep(0.002);`;

const markSubjectErased = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.mark_subject_erased(_scope text, _subject_id text)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    own_key text := mnemosyne.marker_key(_scope);
  BEGIN
    INSERT INTO mnemosyne.erased_subjects (scope, key, digest, erased_at)
    VALUES (_scope, own_key, mnemosyne.marker_digest(own_key, _subject_id), clock_timestamp())
    ON CONFLICT (scope, key, digest) DO UPDATE SET erased_at = excluded.erased_at;
    ${OUTWAIT_ROUND_TRIP}
  END $$;`;

const markScopeErased = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.mark_scope_erased(_scope text, _erased_at timestamptz)
  RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO mnemosyne.erasure_markers (digest, erased_at, expires_at)
    VALUES (mnemosyne.marker_digest(_scope, NULL), _erased_at, _erased_at + ${SCOPE_MARKER_LIFETIME})
    ON CONFLICT (digest) DO UPDATE SET erased_at = excluded.erased_at, expires_at = excluded.expires_at;
    ${OUTWAIT_ROUND_TRIP}
    PERFORM mnemosyne.drop_old_markers();
  END $$;`;

/** An old snapshot hides a new marker, but inserting over one is a serialization failure. */
const failOnHiddenMarker = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.fail_on_hidden_marker(_scope text, _subject_id text)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    own_key text := mnemosyne.marker_key(_scope);
  BEGIN
    IF ${SNAPSHOT_IS_FIXED} THEN
      INSERT INTO mnemosyne.erasure_markers (digest, erased_at)
      VALUES (mnemosyne.marker_digest(_scope, NULL), '-infinity') ON CONFLICT DO NOTHING;
    END IF;
    IF _subject_id IS NOT NULL THEN
      INSERT INTO mnemosyne.erased_subjects (scope, key, digest, erased_at)
      VALUES (_scope, own_key, mnemosyne.marker_digest(own_key, _subject_id), '-infinity')
      ON CONFLICT DO NOTHING;
    END IF;
    RAISE 'undo the probe';
  EXCEPTION WHEN raise_exception THEN
  END $$;`;

/** How `spent_keys` holds the key of an erased run. It tells nothing of the subject. */
export const erasedKey = (keyDigest: string) =>
  sql`encode(mnemosyne.marker_digest('erased key', ${keyDigest}), 'hex')`;

/**
 * Call it with the scope's lock held, so that no erase can pass between this and the write. A capture
 * with an erased run's idempotency key is a retry of that, whenever it says that it began.
 */
const refuseIfErased = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.refuse_if_erased(
    _scope text, _subject_id text, _began_at timestamptz, _key_digest text DEFAULT NULL
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    latest timestamptz;
  BEGIN
    IF ${SNAPSHOT_IS_FIXED} THEN
      PERFORM mnemosyne.fail_on_hidden_marker(_scope, _subject_id);
    END IF;

    latest := mnemosyne.subject_erased_at(_scope, _subject_id);
    IF latest IS NOT NULL AND _key_digest IS NOT NULL THEN
      IF ${isSpent('_scope', erasedKey('_key_digest'))} THEN
        ${raise('InvalidState', 'idempotencyKey: its run was erased with its subject')};
      END IF;
    END IF;

    latest := greatest(latest, (
      SELECT erased_at FROM mnemosyne.erasure_markers
      WHERE digest = mnemosyne.marker_digest(_scope, NULL)
        AND erased_at >= statement_timestamp() - ${SCOPE_MARKER_LIFETIME}));
    IF latest >= _began_at THEN
      RAISE EXCEPTION 'a capture may be older than the erase at % ms, and it is now % ms',
        extract(epoch FROM latest) * 1000, extract(epoch FROM clock_timestamp()) * 1000
        USING ERRCODE = '${ERASED_STATE}';
    END IF;
  END $$;`;

export const erasedAtRoutine = new Routine({
  name: 'read_erasure',
  parameters: { scope: 'text', subjectId: 'text' },
  returns: result.optional(result.time),
  access: 'read',
  body: sql`RETURN to_json(${result.time.encode!('mnemosyne.subject_erased_at(_scope, _subject_id)')});`,
});

export const routines = [
  markerDigest,
  markerKey,
  markerKeys,
  subjectErasedAt,
  dropOldMarkers,
  dropOldMarkersRoutine,
  markSubjectErased,
  markScopeErased,
  failOnHiddenMarker,
  refuseIfErased,
  erasedAtRoutine,
];
