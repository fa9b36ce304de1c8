import { sql } from '../connection/routine.js';

// A graph that has never worked is no procedure. Its cue is dormant: `search` still finds it, but
// `recall` does not read it, and it stays out of the HNSW index.

/** Few cues are provisional, so few cost a call. */
export const isDormant = (provisional: string, scope: string, reasonletId: string) =>
  sql`(${provisional} AND mnemosyne.has_never_worked(${scope}, ${reasonletId}))`;

/** Of a row of `mnemosyne.cues`. */
export const IS_DORMANT = isDormant('provisional IS TRUE', 'scope', 'reasonlet_id');

const hasNeverWorked = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.has_never_worked(_scope text, _reasonlet_id uuid)
  RETURNS boolean LANGUAGE plpgsql AS $$
  BEGIN
    RETURN successes = 0 FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id);
  END $$;`;

/** Follows a Reasonlet's first success, or the loss of its last. Lock its metrics first. */
const syncDormantCues = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.sync_dormant_cues(_scope text, _reasonlet_id uuid)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    cue record;
    stored record;
  BEGIN
    -- The lock keeps a reembed from adding a sketch meanwhile.
    FOR cue IN
      SELECT id, ${IS_DORMANT} AS dormant
      FROM mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, _reasonlet_id) FOR NO KEY UPDATE
    LOOP
      FOR stored IN
        SELECT generation FROM mnemosyne.cue_vectors
        WHERE (scope, reasonlet_id, cue_id) = (_scope, _reasonlet_id, cue.id)
      LOOP
        UPDATE mnemosyne.cue_sketches
        SET dormant = cue.dormant, tier = CASE WHEN cue.dormant THEN least(tier, 'scanned') ELSE tier END
        WHERE (scope, generation, cue_id) = (_scope, stored.generation, cue.id)
          AND dormant <> cue.dormant;
      END LOOP;
    END LOOP;
  END $$;`;

export const routines = [hasNeverWorked, syncDormantCues];
