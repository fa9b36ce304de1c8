// Foreign keys keep to one scope, so a scope's runs of an inherited procedure need a row of its own.
// It is made by the first write that names the procedure, and so a change in the parent writes to no child.
import { identifier } from '../../model/fields.js';
import type { ReasonletWithMetrics } from '../../model/reasonlet.js';
import { specOf } from '../../model/rule.js';
import { versionOf } from '../../playbook/inherit.js';
import { isInheritedId } from '../../playbook/inheritance.js';
import type { CaptureOptions } from '../../store/call-options.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { graphColumns } from '../shared/reasonlet-rows.js';
import { approvedDeparture, isOwnKey } from './standings.js';

const findCopy = sql`
  SELECT * INTO copy FROM mnemosyne.reasonlets
  WHERE (graph_digest, scope, definition_key) = (wanted.graph_digest, _scope, wanted.definition_key)`;

/** Brings the scope's copy in line with the parent's version, and gives its id, if it has one. */
const copyProcedureRoutine = new Routine({
  name: 'copy_inherited_procedure',
  parameters: { scope: 'text', reasonlet: 'jsonb' },
  returns: result.optional(result.text),
  access: 'write',
  dated: true,
  declare: sql`
    wanted mnemosyne.reasonlets := mnemosyne.to_reasonlet_row(_scope, _reasonlet);
    copy mnemosyne.reasonlets;`,
  body: sql`
    ${findCopy};
    IF copy.status = 'retired' OR (copy.status, copy.name, copy.intent)
       IS NOT DISTINCT FROM ('active', wanted.name, wanted.intent) THEN
      RETURN to_json(copy.id);
    END IF;

    PERFORM mnemosyne.refuse_if_erased(_scope, NULL, _began_at), mnemosyne.lock_all_lineages(_scope);
    ${findCopy};
    wanted.parent_id := mnemosyne.latest_of_key(_scope, wanted.definition_key);
    wanted.lineage_id := coalesce(
      (SELECT lineage_id FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, wanted.parent_id)),
      wanted.id);
    IF copy.status = 'retired' OR ${isOwnKey('wanted.definition_key')}
       OR ${approvedDeparture('wanted.lineage_id')} IS NOT NULL THEN
      RETURN to_json(copy.id);
    END IF;

    -- Goes round again when a concurrent capture took the graph or the version number.
    WHILE copy.id IS NULL LOOP
      wanted.created_at := statement_timestamp();
      SELECT coalesce(max(version) + 1, 0) INTO wanted.version FROM mnemosyne.reasonlets
      WHERE (lineage_id, scope) = (wanted.lineage_id, _scope);
      IF mnemosyne.insert_reasonlets(ARRAY[wanted], ARRAY[mnemosyne.no_runs(wanted.id)]) = 0 THEN
        wanted.id := gen_random_uuid();
      END IF;
      ${findCopy};
    END LOOP;

    -- A key that the scope's own playbook has given up is the parent's again.
    DELETE FROM mnemosyne.definitions WHERE (scope, key) = (_scope, wanted.definition_key);
    PERFORM mnemosyne.put_in_force(_scope, copy.id, wanted.definition_key);
    UPDATE mnemosyne.reasonlets
    SET authored = true, impersonal = true, inherited = true, name = wanted.name, intent = wanted.intent,
        source = NULL, run_id = NULL, tags = NULL
    WHERE (scope, id) = (_scope, copy.id);
    RETURN to_json(copy.id);`,
});

/** Gives a person's decision a row to stand on. */
const copyRuleRoutine = new Routine({
  name: 'copy_inherited_rule',
  parameters: { scope: 'text', ruleId: 'uuid', spec: 'jsonb' },
  returns: result.nothing,
  access: 'write',
  body: sql`
    INSERT INTO mnemosyne.rules (scope, id, spec, origin, status, created_at)
    VALUES (_scope, _rule_id, _spec, 'learned', 'active', statement_timestamp()) ON CONFLICT DO NOTHING;
    RETURN NULL;`,
});

const findCopyRoutine = new Routine({
  name: 'find_inherited_copy',
  parameters: { scope: 'text', key: 'text', graphDigest: 'text' },
  returns: result.optional(result.text),
  access: 'read',
  body: sql`
    RETURN (SELECT to_json(id) FROM mnemosyne.reasonlets
            WHERE (graph_digest, scope, definition_key) = (_graph_digest, _scope, _key));`,
});

export const routines = [copyProcedureRoutine, copyRuleRoutine, findCopyRoutine];

async function inheritedAs(
  { parents }: Context,
  scope: string,
  id: unknown,
  options: CaptureOptions,
) {
  const parent = isInheritedId(id) && (await parents.of(scope, options));
  if (!parent) return undefined;
  return parent.held.withId(id) ?? (await parent.refresh()()).withId(id);
}

/** For a read, which makes no copy. Gives `uncopied` if it names an inherited procedure that has none. */
export async function withHeldId(
  context: Context,
  input: unknown,
  options: CaptureOptions,
): Promise<{ input: unknown; uncopied?: ReasonletWithMetrics }> {
  const { scope, reasonletId } = Object(input) as { scope: string; reasonletId: unknown };
  if (!identifier.safeParse(scope).success) return { input };
  const procedure = await inheritedAs(context, scope, reasonletId, options);
  if (!procedure) return { input };

  const { key, graphDigest } = procedure;
  const id = await context.database.call(findCopyRoutine, { scope, key, graphDigest }, options);
  if (id) return { input: { ...(input as object), reasonletId: id } };
  const { reasonlet, metrics } = versionOf(procedure, {})!;
  return { input, uncopied: { reasonlet, metrics } };
}

/** The id under which the scope holds a procedure. Any but an inherited one stays as it is. */
export async function ownIdOf<Id>(
  context: Context,
  scope: string,
  id: Id,
  options: CaptureOptions,
): Promise<Id | string> {
  const procedure = await inheritedAs(context, scope, id, options);
  if (!procedure) return id;
  const { name, intent, graph, key } = procedure;
  const reasonlet = {
    ...{ id: procedure.id, name, intent, definition_key: key, ...graphColumns(graph) },
    ...{ authored: true, impersonal: true, inherited: true, status: 'active' },
  };
  return (await context.database.call(copyProcedureRoutine, { scope, reasonlet }, options)) ?? id;
}

/** Copies the procedure or the rule that a call's unchecked input names, if that is an inherited one. */
export async function withOwnIds<Input>(context: Context, input: Input, options: CaptureOptions) {
  const { scope, reasonletId, parentId, ruleId } = Object(input) as Record<string, unknown>;
  if (!isInheritedId(reasonletId ?? parentId) && ruleId === undefined) return input;
  if (!identifier.safeParse(scope).success) return input;

  if (ruleId === undefined) {
    const field = reasonletId === undefined ? 'parentId' : 'reasonletId';
    const id = await ownIdOf(context, scope as string, reasonletId ?? parentId, options);
    return { ...input, [field]: id };
  }
  const { rules } = await context.parents.read(scope as string, options);
  const rule = rules.find(({ id }) => id === ruleId);
  if (rule) {
    const args = { scope: scope as string, ruleId: rule.id, spec: specOf(rule) };
    await context.database.call(copyRuleRoutine, args, options);
  }
  return input;
}
