import { Inheritance, toInherited } from '../../playbook/inheritance.js';
import { inForce } from '../../playbook/plan.js';
import type { CallOptions } from '../../store/call-options.js';
import type { Database } from '../connection/database.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { sketchOf, toWords } from '../search/sketch.js';
import type { Payloads } from '../shared/payloads.js';
import { playbookRows, toHeld, versionInForce } from './rows.js';

const changed = result.row({
  revision: result.text,
  hasDefinitions: result.boolean,
  rows: playbookRows,
});

/**
 * Null if the playbook is still at `_revision`. That is a hash of its rows and no counter, so that no
 * writer can forget to raise it. It begins with that of the definitions, which are left out if only
 * lessons or rules have changed: with their vectors they are nearly all of a large playbook.
 */
const readRoutine = new Routine({
  name: 'read_inheritance',
  parameters: { scope: 'text', revision: 'text' },
  returns: result.optional(changed),
  access: 'read',
  usesVectors: true,
  declare: sql`
    revision text;
    has_definitions boolean;`,
  body: sql`
    revision := concat(_generation, ' ',
      (SELECT sum(hashtextextended(d.digest, 0) # timestamp_hash_extended(d.decided_at AT TIME ZONE 'UTC', 0)
                  # coalesce(uuid_hash_extended(${versionInForce('d')}, 0), 0))
       FROM mnemosyne.definitions d WHERE scope = _scope), '/',
      (SELECT sum(uuid_hash_extended(id, 0)) FROM mnemosyne.lessons
       WHERE (scope, origin, status) = (_scope, 'person', 'active')), ' ',
      (SELECT sum(jsonb_hash_extended(spec, (decided_at IS NULL)::integer))
       FROM mnemosyne.rules WHERE (scope, status) = (_scope, 'active')));
    has_definitions := split_part(revision, '/', 1) <> split_part(_revision, '/', 1);
    RETURN CASE WHEN revision <> _revision THEN ${changed.of({
      revision: 'revision',
      hasDefinitions: 'has_definitions',
      rows: 'mnemosyne.playbook_of(_scope, _generation, has_definitions)',
    })} END;`,
});

export const routines = [readRoutine];

export interface Source {
  database: Database;
  payloads: Payloads;
  searchReplicas: boolean;
}

/** Gives `held` itself if the scope's playbook has not changed. */
export async function readInheritance(
  { database, payloads, searchReplicas }: Source,
  scope: string,
  held: Inheritance,
  options: CallOptions,
): Promise<Inheritance> {
  const args = { scope, revision: held.revision };
  const found = await database.call(readRoutine, args, { ...options, replica: searchReplicas });
  if (!found) return held;

  const { revision, hasDefinitions, rows } = found;
  const kept = hasDefinitions ? undefined : held.procedures;
  const { procedures, lessons } = inForce(await toHeld(payloads, scope, rows), kept?.keys());
  const versions = new Map(rows.definitions.map(({ key, version }) => [key, version]));
  const withCues = procedures.map((procedure) => {
    const { decidedAt, questions } = versions.get(procedure.key)!;
    const cues = procedure.questions.map((question, index) => {
      const embedding = questions[index]!.embedding!;
      return { question, embedding, sketch: toWords(sketchOf(embedding)) };
    });
    return [procedure.key, toInherited({ ...procedure, decidedAt, cues })] as const;
  });
  // The evidence is of the parent's own runs, and says nothing of another scope's.
  const rules = rows.rules
    .filter(({ rule }) => rule.status === 'active')
    .map(({ rule }) => ({ ...rule, evidence: undefined }));
  return new Inheritance(revision, kept ?? new Map(withCues), lessons, rules);
}
