import { NOT_MIGRATED } from '../connection/errors.js';
import { raise, Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import type { CallOptions } from '../../store/call-options.js';

export const TOO_OLD = 'this release of nestjs-mnemosyne is too old for this database: upgrade it';

/** Every routine begins here, so an instance notices a change on its very next call. */
const requireCompatible = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.require_compatible(
    _schema_version integer, _dimensions integer, _model text, _uses_vectors boolean
  ) RETURNS integer LANGUAGE plpgsql AS $$
  DECLARE
    settings jsonb := (SELECT jsonb_object_agg(key, value) FROM mnemosyne.settings);
    pinned text := settings ->> 'model';
  BEGIN
    IF (settings ->> 'min_binary_schema')::integer > _schema_version THEN
      ${raise('Unavailable', TOO_OLD)};
    ELSIF coalesce((settings ->> 'routines_schema')::integer, 0) < _schema_version THEN
      ${raise('Unavailable', NOT_MIGRATED)};
    ELSIF (settings ->> 'dimensions')::integer <> _dimensions THEN
      ${raise(
        'Unavailable',
        'this instance has dimensions %, but the database holds vectors of %',
        '_dimensions',
        `settings ->> 'dimensions'`,
      )};
    END IF;

    IF pinned IS NULL AND _model IS NOT NULL AND _uses_vectors
       AND NOT current_setting('transaction_read_only')::boolean THEN
      INSERT INTO mnemosyne.settings AS s (key, value) VALUES ('model', _model)
      ON CONFLICT (key) DO UPDATE SET value = s.value
      RETURNING value INTO pinned;
    END IF;
    IF pinned <> _model THEN
      ${raise(
        'Unavailable',
        'this instance embeds with "%", but the database holds vectors of "%"',
        '_model',
        'pinned',
      )};
    ELSIF _model IS NULL AND _uses_vectors AND settings ? 'model_required' THEN
      ${raise(
        'Unavailable',
        'the database has moved to vectors of "%": set the embedder option, which names the model',
        'pinned',
      )};
    END IF;
    RETURN settings ->> 'generation';
  END $$;`;

export const pingRoutine = new Routine({
  name: 'ping',
  parameters: {},
  access: 'read',
  body: sql`RETURN NULL;`,
});

export const routines = [requireCompatible, pingRoutine];

/** Fails as any other call would if this instance cannot use the database. */
export async function ping({ database }: Context, options?: CallOptions): Promise<void> {
  await database.call(pingRoutine, {}, options);
}
