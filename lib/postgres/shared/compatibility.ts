import { NOT_MIGRATED, TOO_OLD } from '../connection/errors.js';
import { pinRoutine } from '../connection/pin-model.js';
import { pingRoutine } from '../connection/ping.js';
import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';

const REMEDY = 'correct the option, or move the database with reembed';

/**
 * Every routine begins here, so an instance notices a change on its very next call. Gives the
 * generation, or null if the call is the first to use a model.
 */
const requireCompatible = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.require_compatible(
    _version integer, _dimensions integer, _model text, _uses_vectors boolean
  ) RETURNS integer LANGUAGE plpgsql AS $$
  DECLARE
    settings jsonb := (SELECT jsonb_object_agg(key, value) FROM mnemosyne.settings);
    pinned text := settings ->> 'model';
  BEGIN
    -- The schema may be ahead of the functions, while a newer release is migrating.
    IF coalesce((settings ->> 'routines_version')::integer, 0) < _version THEN
      ${raise('Unavailable', NOT_MIGRATED)};
    ELSIF (settings ->> 'min_routines_version')::integer > _version
       OR (settings ->> 'min_binary_schema')::integer > (settings ->> 'routines_schema')::integer
    THEN
      ${raise('Unavailable', TOO_OLD)};
    ELSIF settings ->> 'next_model' = _model
      AND (settings ->> 'next_dimensions')::integer = _dimensions
    THEN
      ${raise('Unavailable', 'this instance embeds with "%", to which reembed has not switched yet', '_model')};
    ELSIF (settings ->> 'dimensions')::integer <> _dimensions THEN
      ${raise(
        'Misconfigured',
        `this instance has dimensions %, but the database holds vectors of %: ${REMEDY}`,
        '_dimensions',
        `settings ->> 'dimensions'`,
      )};
    END IF;

    IF pinned IS NULL AND _model IS NOT NULL AND _uses_vectors
       AND NOT current_setting('transaction_read_only')::boolean THEN
      RETURN NULL;
    ELSIF pinned <> _model THEN
      ${raise(
        'Misconfigured',
        `this instance embeds with "%", but the database holds vectors of "%": ${REMEDY}`,
        '_model',
        'pinned',
      )};
    ELSIF _model IS NULL AND _uses_vectors AND settings ? 'model_required' THEN
      ${raise(
        'Misconfigured',
        'the database has moved to vectors of "%": set the embedder option, which names the model',
        'pinned',
      )};
    END IF;
    RETURN settings ->> 'generation';
  END $$;`;

/** Fails where a search would. It pins no model, so that a health check writes nothing. */
export const readyRoutine = new Routine({
  name: 'check_ready',
  parameters: {},
  returns: result.nothing,
  access: 'read',
  usesVectors: '_model IS NULL',
  body: sql`RETURN NULL;`,
});

export const routines = [requireCompatible, pingRoutine, pinRoutine, readyRoutine];
