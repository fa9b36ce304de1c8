import { SCHEMA_VERSION } from '../../../migrations/index.js';
import { digestOf } from '../../model/json.js';
import { delegateFunctions } from '../citus/distribute.js';
import { REQUIRE_OWN_SHARD } from '../citus/own-shard.js';
import { OLDEST_CALLER_VERSION, ROUTINES_VERSION } from '../connection/routines-version.js';
import type { Session } from '../connection/session.js';
import * as routines from '../routines.js';
import { searchPathWith, writeSettings } from './inspect.js';
import type { Inspection } from './inspect.js';

export interface FunctionDefinition {
  name: string;
  text: string;
}

/** Where a definition begins, with any comments before it. */
const NEXT_FUNCTION = /(?:^ *--.*\n)*^(?= *CREATE OR REPLACE FUNCTION)/m;

const ALL = Object.values(routines).flat();

/** The routines, with their wrappers, that Citus must run on the worker of their scope. */
export const DELEGATED_FUNCTIONS = ALL.flatMap((routine) =>
  typeof routine !== 'string' && routine.delegated ? [routine.name, `try_${routine.name}`] : [],
);

/** Every database function, in the order of installation. */
export function functionDefinitions(
  vectorSchema: string | null,
  distributed = false,
): FunctionDefinition[] {
  const target = { searchPath: searchPathWith(vectorSchema), distributed };
  return [...ALL, ...(distributed ? [REQUIRE_OWN_SHARD] : [])]
    .map((routine) => (typeof routine === 'string' ? routine : routine.definition(target)))
    .flatMap((source) => source.split(NEXT_FUNCTION))
    .filter((source) => source.trim() !== '')
    .map(layOut)
    .map((text) => ({ name: /mnemosyne\.(\w+)/.exec(text)![1]!, text }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/**
 * PostgreSQL numbers a function's lines from the one with `$$`. With all that comes before on that
 * same line, the line number in an error is also the one in the function's file under `schema/`.
 */
function layOut(source: string): string {
  const margin = /^\n*( *)/.exec(source)![1]!;
  return source
    .replaceAll(`\n${margin}`, '\n')
    .trim()
    .replace(/^.*?\$\$/s, (head) =>
      head.replace(/(?<=\()\n *|\n *(?=\))/g, '').replace(/\n */g, ' '),
    )
    .replace(/^ +\n| +$/gm, '');
}

/** Whether `migrate` would install this release's functions. It never replaces a later release's. */
export function functionsAreDue({ settings, pgvector, schemaVersion, citus }: Inspection): boolean {
  const installed = Number(settings.routines_version ?? 0);
  if (schemaVersion !== SCHEMA_VERSION || installed > ROUTINES_VERSION) return false;
  // The digest also differs after pgvector has moved, and between commits of one release.
  const digest = digestOf(functionDefinitions(pgvector.schema, citus?.distributed));
  return (
    installed < ROUTINES_VERSION ||
    Number(settings.routines_schema) < SCHEMA_VERSION ||
    settings.routines_digest !== digest
  );
}

/**
 * Replaces each function in place, which keeps its grants and lets running calls finish. One whose
 * result or parameter names have changed cannot be, so it is renamed, and dropped with those that
 * are no longer defined. What pgvector or the host's policies, views and triggers need stays.
 * It has no `sql` tag, which would indent the definitions.
 */
const install = (rows: string) => `
  DO $install$
  DECLARE
    name text;
    definition text;
    old oid;
    before tid[] := ARRAY(SELECT ctid FROM pg_proc WHERE pronamespace = 'mnemosyne'::regnamespace);
    stale text;
  BEGIN
    FOR name, definition IN VALUES ${rows} LOOP
      BEGIN
        EXECUTE definition;
      EXCEPTION WHEN invalid_function_definition THEN
        FOR old IN
          SELECT oid FROM pg_proc WHERE (pronamespace, proname) = ('mnemosyne'::regnamespace, name)
        LOOP
          EXECUTE format('ALTER FUNCTION %s RENAME TO stale_%s', old::regprocedure, old);
        END LOOP;
        EXECUTE definition;
      END;
    END LOOP;

    SELECT string_agg(p.oid::regprocedure::text, ', ') INTO stale FROM pg_proc p
    WHERE pronamespace = 'mnemosyne'::regnamespace AND prokind = 'f'
      AND (p.ctid = ANY (before) OR proname = 'stale_' || p.oid)
      AND NOT EXISTS (
        SELECT FROM pg_depend
        WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e')
           OR ((refclassid, refobjid) = (p.tableoid, p.oid) AND classid <> p.tableoid));
    IF stale IS NOT NULL THEN
      EXECUTE 'DROP FUNCTION ' || stale;
    END IF;
  END $install$`;

export async function installFunctions(
  session: Session,
  { pgvector, citus }: Inspection,
): Promise<void> {
  const definitions = functionDefinitions(pgvector.schema, citus?.distributed);
  const rows = definitions.map(({ name, text }) => `('${name}', $function$${text}$function$)`);
  await session.query(install(rows.join(', ')));
  if (citus?.distributed) await delegateFunctions(session, DELEGATED_FUNCTIONS);
  await writeSettings(session, {
    routines_version: ROUTINES_VERSION,
    min_routines_version: OLDEST_CALLER_VERSION,
    routines_schema: SCHEMA_VERSION,
    routines_digest: digestOf(definitions),
  });
}
