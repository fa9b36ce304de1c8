import * as result from '../../connection/result.js';
import { raise, Routine, sql } from '../../connection/routine.js';

/*
 * A generation is the set of vectors of one model. `mnemosyne.settings` records a move to another:
 *
 *   generation                    the vectors that searches read
 *   next_generation               the last number given out, so that none is used twice
 *   next_model, next_dimensions   present while that generation is being written
 *   model_required                present once a length no longer tells the models apart
 *   cues_paused_until             present while the last cues are caught up with
 */

const setting = (key: string) => sql`(SELECT value FROM mnemosyne.settings WHERE key = '${key}')`;

/** Null when no move is under way. */
export const PENDING_GENERATION = sql`
  CASE WHEN ${setting('next_model')} IS NOT NULL
    THEN ${setting('next_generation')}::integer END`;

const writeSetting = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.write_setting(_key text, _value text) RETURNS void
  LANGUAGE plpgsql AS $$
  BEGIN
    INSERT INTO mnemosyne.settings (key, value) VALUES (_key, _value)
    ON CONFLICT (key) DO UPDATE SET value = excluded.value;
  END $$;`;

const endReembed = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.end_reembed() RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    DELETE FROM mnemosyne.settings
    WHERE key IN ('next_model', 'next_dimensions', 'cues_paused_until');
  END $$;`;

/** The steps of concurrent runs take turns. Nothing else waits for this lock. */
const lockReembed = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_reembed() RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('mnemosyne reembed', 0));
  END $$;`;

const requireReembedTarget = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.require_reembed_target(_target integer, _generation integer)
  RETURNS void LANGUAGE plpgsql STABLE AS $$
  DECLARE
    pending integer := ${PENDING_GENERATION};
  BEGIN
    IF _target <> _generation AND _target IS DISTINCT FROM pending THEN
      ${raise('InvalidState', 'a later reembed named another model, and took over from this one')};
    END IF;
  END $$;`;

/** Every sketch of a generation has a cue of its own, so two counts need no join. */
const cuesLacking = (generation: string) => sql`
  -- Counts all scopes.
  (SELECT count(*) FROM mnemosyne.cues)
    - (SELECT count(*) FROM mnemosyne.cue_sketches WHERE generation = ${generation})`;
const COUNTING = { enable_seqscan: 'on' };

/** Whatever inserts a cue calls this first. */
const requireCuesOpen = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.require_cues_open() RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    IF ${setting('cues_paused_until')}::float8 > extract(epoch FROM clock_timestamp()) THEN
      ${raise('Unavailable', 'the database is switching to another embedding model')};
    END IF;
    -- A snapshot from before a switch shows the old generation. Locking its row then fails.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
      PERFORM FROM mnemosyne.settings WHERE key = 'generation' FOR SHARE;
    END IF;
  END $$;`;

const begun = result.row({
  /** The generation to write. */
  target: result.number,
  isCurrent: result.boolean,
});

export const beginRoutine = new Routine({
  name: 'begin_reembed',
  parameters: { newModel: 'text', newDimensions: 'integer' },
  returns: begun,
  access: 'maintain',
  declare: sql`
    wanted text[] := ARRAY[_new_model, _new_dimensions::text];
    target integer;`,
  body: sql`
    PERFORM mnemosyne.lock_reembed();
    IF wanted = ARRAY[${setting('model')}, ${setting('dimensions')}] THEN
      PERFORM mnemosyne.end_reembed();
      RETURN ${begun.of({ target: '_generation', isCurrent: 'true' })};
    END IF;

    target := coalesce(${setting('next_generation')}::integer, _generation);
    IF wanted <> ARRAY[${setting('next_model')}, ${setting('next_dimensions')}] THEN
      target := target + 1;
      PERFORM mnemosyne.end_reembed();
      PERFORM mnemosyne.write_setting('next_generation', target::text);
      PERFORM mnemosyne.write_setting('next_model', _new_model);
      PERFORM mnemosyne.write_setting('next_dimensions', _new_dimensions::text);
    END IF;
    RETURN ${begun.of({ target: 'target', isCurrent: 'false' })};`,
});

export const countLackingRoutine = new Routine({
  name: 'count_lacking_cues',
  parameters: { target: 'integer' },
  returns: result.number,
  access: 'read',
  settings: COUNTING,
  body: sql`RETURN to_json(${cuesLacking('_target')});`,
});

const epochIn = (milliseconds: string) =>
  sql`(extract(epoch FROM clock_timestamp()) + ${milliseconds} / 1000)::text`;

/**
 * Gives whether the target is now current. If a cue still lacks its vector, it pauses new cues
 * instead, since under steady writes there would always be one more. The pause ends by itself, in
 * case the run dies. The caller holds `settings` alone, so no other call is in progress.
 */
export const switchRoutine = new Routine({
  name: 'switch_generation',
  parameters: { target: 'integer', pauseMs: 'float8' },
  returns: result.boolean,
  access: 'maintain',
  settings: COUNTING,
  body: sql`
    PERFORM mnemosyne.require_reembed_target(_target, _generation);
    IF _target = _generation THEN
      RETURN 'true';
    ELSIF ${cuesLacking('_target')} > 0 THEN
      PERFORM mnemosyne.write_setting('cues_paused_until', ${epochIn('_pause_ms')});
      RETURN 'false';
    ELSIF ${setting('next_dimensions')} = ${setting('dimensions')} THEN
      PERFORM mnemosyne.write_setting('model_required', 'true');
    END IF;
    PERFORM mnemosyne.write_setting('generation', _target::text);
    PERFORM mnemosyne.write_setting('model', ${setting('next_model')});
    PERFORM mnemosyne.write_setting('dimensions', ${setting('next_dimensions')});
    PERFORM mnemosyne.end_reembed();
    RETURN 'true';`,
});

/** Makes a pause, if there is one, end `pauseMs` from now. */
export const resetPauseRoutine = new Routine({
  name: 'reset_cue_pause',
  parameters: { target: 'integer', pauseMs: 'float8' },
  returns: result.nothing,
  access: 'maintain',
  declare: sql`until text;`,
  body: sql`
    PERFORM mnemosyne.lock_reembed();
    IF _target = (${PENDING_GENERATION}) THEN
      until := ${epochIn('_pause_ms')};
      UPDATE mnemosyne.settings SET value = until WHERE key = 'cues_paused_until';
    END IF;
    RETURN NULL;`,
});

export const routines = [
  ...[writeSetting, endReembed, lockReembed, requireReembedTarget, requireCuesOpen],
  ...[beginRoutine, countLackingRoutine, switchRoutine, resetPauseRoutine],
];
