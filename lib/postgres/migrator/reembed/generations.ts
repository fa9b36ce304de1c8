import { raise, Routine, sql } from '../../connection/routine.js';

/*
 * A move to another model, as `mnemosyne.settings` records it:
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
  CASE WHEN ${setting('next_model')} IS NOT NULL THEN ${setting('next_generation')}::integer END`;

function write(values: Record<string, string>): string {
  const rows = Object.entries(values).map(([key, value]) => `('${key}', (${value})::text)`);
  return sql`
    INSERT INTO mnemosyne.settings (key, value) VALUES ${rows.join(', ')}
    ON CONFLICT (key) DO UPDATE SET value = excluded.value`;
}

const END_MOVE = sql`
  DELETE FROM mnemosyne.settings WHERE key IN ('next_model', 'next_dimensions', 'cues_paused_until')`;

/** The steps of concurrent runs take turns. Nothing else waits for this lock. */
export const TAKE_TURN = sql`PERFORM pg_advisory_xact_lock(hashtextextended('mnemosyne reembed', 0))`;

export const REQUIRE_TARGET = sql`
  IF _target <> _generation AND _target IS DISTINCT FROM (${PENDING_GENERATION}) THEN
    ${raise('InvalidState', 'a later reembed named another model, and took over from this one')};
  END IF`;

/** Every sketch of a generation has a cue of its own, so two counts need no join. */
const LACKING = sql`(
  SELECT (SELECT count(*) FROM mnemosyne.cues)
       - (SELECT count(*) FROM mnemosyne.cue_sketches WHERE generation = _target))`;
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

/** Gives the generation to write, and whether it is already the current one. */
export const beginRoutine = new Routine({
  name: 'begin_reembed',
  parameters: { newModel: 'text', newDimensions: 'integer' },
  access: 'maintain',
  declare: sql`wanted text[] := ARRAY[_new_model, _new_dimensions::text];`,
  body: sql`
    ${TAKE_TURN};
    IF wanted = ARRAY[${setting('model')}, ${setting('dimensions')}] THEN
      ${END_MOVE};
      RETURN json_build_array(_generation, true);
    ELSIF wanted <> ARRAY[${setting('next_model')}, ${setting('next_dimensions')}] THEN
      ${END_MOVE};
      ${write({
        next_generation: sql`coalesce(${setting('next_generation')}::integer, _generation) + 1`,
        next_model: '_new_model',
        next_dimensions: '_new_dimensions',
      })};
    END IF;
    RETURN json_build_array(${PENDING_GENERATION}, false);`,
});

export const countLackingRoutine = new Routine({
  name: 'count_lacking_cues',
  parameters: { target: 'integer' },
  access: 'read',
  settings: COUNTING,
  body: sql`RETURN to_json(${LACKING});`,
});

const PAUSE_ENDS = sql`extract(epoch FROM clock_timestamp()) + _pause_ms / 1000`;

/**
 * Gives whether the target is now current. If a cue still lacks its vector, it pauses new cues
 * instead, since under steady writes there would always be one more. The pause ends by itself, in
 * case the run dies. The caller holds `settings` alone, so no other call is in progress.
 */
export const switchRoutine = new Routine({
  name: 'switch_generation',
  parameters: { target: 'integer', pauseMs: 'float8' },
  access: 'maintain',
  settings: COUNTING,
  body: sql`
    ${REQUIRE_TARGET};
    IF _target = _generation THEN
      RETURN 'true';
    ELSIF ${LACKING} > 0 THEN
      ${write({ cues_paused_until: PAUSE_ENDS })};
      RETURN 'false';
    ELSIF ${setting('next_dimensions')} = ${setting('dimensions')} THEN
      ${write({ model_required: 'true' })};
    END IF;
    ${write({
      generation: '_target',
      model: setting('next_model'),
      dimensions: setting('next_dimensions'),
    })};
    ${END_MOVE};
    RETURN 'true';`,
});

/** Makes a pause, if there is one, end `pauseMs` from now. */
export const resetPauseRoutine = new Routine({
  name: 'reset_cue_pause',
  parameters: { target: 'integer', pauseMs: 'float8' },
  access: 'maintain',
  body: sql`
    ${TAKE_TURN};
    UPDATE mnemosyne.settings SET value = ${PAUSE_ENDS}
    WHERE key = 'cues_paused_until' AND _target = (${PENDING_GENERATION});
    RETURN NULL;`,
});

export const routines = [
  requireCuesOpen,
  beginRoutine,
  countLackingRoutine,
  switchRoutine,
  resetPauseRoutine,
];
