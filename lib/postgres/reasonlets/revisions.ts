// A definition's revisions are the texts that it had before, and those that an edit kept out of force.
import type { Graph } from '../../model/graph.js';
import { attempt } from '../../model/result.js';
import { definitionRef } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { versionInForce } from '../playbook/rows.js';
import { PASSED_SCOPE } from '../shared/in-scope.js';
import type { Payloads } from '../shared/payloads.js';

export const REVISIONS_KEPT = 20;

/** As `definitions.revisions` holds it. */
export interface StoredRevision {
  digest: string;
  name: string;
  intent?: string;
  instructions?: string;
  /** As text, since `jsonb` reorders keys and refuses a NUL. */
  graph: string;
  /** Sealed, as in the cues. */
  questions: string[];
  edited?: true;
  withheld?: true;
  at: string;
}

const definitionEtag = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.definition_etag(_scope text, _key text) RETURNS text
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN (
      SELECT concat(d.digest, '_', ${versionInForce('d')})
      FROM mnemosyne.definitions d WHERE (d.scope, d.key) = (_scope, _key));
  END $$;`;

/** Null if the key has no definition. */
const currentRevision = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.current_revision(_scope text, _key text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN (
      SELECT jsonb_strip_nulls(jsonb_build_object(
        'digest', d.digest, 'name', r.name, 'intent', r.intent, 'instructions', d.instructions,
        'graph', r.graph::text, 'edited', d.edited, 'questions', ARRAY(
          SELECT question FROM mnemosyne.cues
          WHERE scope = _scope AND definition_key = _key AND reasonlet_id = ANY (ARRAY(
            SELECT id FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (r.lineage_id, _scope)))
          ORDER BY id)))
      FROM mnemosyne.definitions d
      JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (_scope, d.reasonlet_id)
      WHERE (d.scope, d.key) = (_scope, _key));
  END $$;`;

/** Makes it the newest, in place of any equal one. */
const addRevision = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.add_revision(_scope text, _key text, _revision jsonb)
  RETURNS void LANGUAGE plpgsql STRICT AS $$
  DECLARE
    kept jsonb := (SELECT revisions FROM mnemosyne.definitions WHERE (scope, key) = (_scope, _key));
  BEGIN
    kept := to_jsonb((jsonb_build_object('at', clock_timestamp()) || _revision) || ARRAY(
      SELECT other FROM jsonb_array_elements(kept) other
      WHERE (other -> 'digest', other ? 'edited') <> (_revision -> 'digest', _revision ? 'edited')
      LIMIT ${REVISIONS_KEPT - 1}));
    UPDATE mnemosyne.definitions SET revisions = kept WHERE (scope, key) = (_scope, _key);
  END $$;`;

/** The digest of the latest text that was no edit, and so is what the app's code gives. */
const uneditedDigest = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.unedited_digest(_scope text, _key text) RETURNS text
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN (
      SELECT CASE WHEN edited IS NULL THEN digest ELSE (
        SELECT revision ->> 'digest' FROM jsonb_array_elements(revisions) revision
        WHERE NOT revision ? 'edited' LIMIT 1) END
      FROM mnemosyne.definitions WHERE (scope, key) = (_scope, _key));
  END $$;`;

const history = result.row({
  etag: result.text,
  current: result.document<StoredRevision>(),
  graphInForce: result.optional(result.document<Graph>()),
  revisions: result.document<StoredRevision[]>(),
});

const historyRoutine = new Routine({
  name: 'definition_history',
  parameters: { scope: 'text', key: 'text' },
  returns: history,
  access: 'read',
  declare: sql`history json;`,
  body: sql`
    SELECT ${history.of({
      etag: sql`mnemosyne.definition_etag(${PASSED_SCOPE}, _key)`,
      current: sql`mnemosyne.current_revision(${PASSED_SCOPE}, _key)`,
      graphInForce: sql`(
        SELECT graph FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, ${versionInForce('d')}))`,
      revisions: `coalesce(d.revisions, '[]')`,
    })} INTO history
    FROM mnemosyne.definitions d WHERE (d.scope, d.key) = (_scope, _key);
    IF NOT FOUND THEN
      ${raise('NotFound', 'key: no such definition in this scope')};
    END IF;
    RETURN history;`,
});

export const routines = [
  definitionEtag,
  currentRevision,
  addRevision,
  uneditedDigest,
  historyRoutine,
];

/** As an export holds it. */
export type OpenedRevision = Omit<StoredRevision, 'graph'> & { graph: Graph };

async function open(
  payloads: Payloads,
  scope: string,
  stored: StoredRevision,
): Promise<OpenedRevision> {
  const opening = stored.questions.map((sealed) => payloads.open(sealed, { scope }));
  const questions = (await Promise.all(opening)) as string[];
  return { ...stored, questions, graph: JSON.parse(stored.graph) as Graph };
}

/** One that the codec can no longer read must not keep the definition from being edited or exported. */
export async function openRevisions(payloads: Payloads, scope: string, stored: StoredRevision[]) {
  const opened = await Promise.all(
    stored.map((each) => attempt(() => open(payloads, scope, each))),
  );
  return opened.flatMap((each) => (each.ok ? each.value : []));
}

export function sealRevisions(payloads: Payloads, scope: string, revisions: OpenedRevision[]) {
  const seal = async ({ graph, questions, ...rest }: OpenedRevision) => ({
    ...rest,
    graph: JSON.stringify(graph),
    questions: await Promise.all(questions.map((text) => payloads.seal(text, { scope }))),
  });
  return Promise.all(revisions.map(seal));
}

function toText({ name, intent, instructions, questions, graph, edited }: OpenedRevision) {
  return { name, intent, instructions, questions, graph, edited: edited ?? false };
}

export const getDefinition = operation(definitionRef, async (context, ref, options) => {
  const held = await context.database.call(historyRoutine, ref, options);
  const current = toText(await open(context.payloads, ref.scope, held.current));
  const revisions = await openRevisions(context.payloads, ref.scope, held.revisions);
  return {
    etag: held.etag,
    current: { ...current, graph: held.graphInForce ?? current.graph },
    revisions: revisions.map((revision) => ({
      ...toText(revision),
      withheld: revision.withheld ?? false,
      setAsideAt: new Date(revision.at),
    })),
  };
});
