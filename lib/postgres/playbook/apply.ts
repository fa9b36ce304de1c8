import { graphDigest } from '../../model/graph.js';
import { canonicalJson } from '../../model/json.js';
import { procedureDigest } from '../../model/playbook.js';
import type { Playbook, PlaybookChange } from '../../model/playbook.js';
import { MnemosyneException } from '../../model/result.js';
import { ruleId } from '../../model/rule.js';
import { LESSON_IN_FORCE, planApply, WITHDRAWN } from '../../playbook/plan.js';
import type { Plan } from '../../playbook/plan.js';
import { applyPlaybookInput } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Session } from '../connection/session.js';
import type { Context } from '../context.js';
import { LessonHasher } from '../lessons/hashing.js';
import { addLessonRoutine, writtenLessonColumns } from '../lessons/review.js';
import { operation } from '../operation.js';
import { defineArguments, defineRoutine } from '../reasonlets/define.js';
import { playbookRows, toHeld, versionInForce } from './rows.js';
import { PASSED_SCOPE } from '../shared/in-scope.js';

const standing = result.row({ rows: playbookRows, retiredKeys: result.list(result.text) });

/** Keeps the scope's definitions as they are until the transaction ends. */
const beginRoutine = new Routine({
  name: 'begin_apply',
  parameters: { scope: 'text', keys: 'text[]', graphDigests: 'text[]' },
  returns: standing,
  access: 'write',
  body: sql`
    PERFORM mnemosyne.lock_all_lineages(_scope);
    RETURN ${standing.of({
      rows: sql`mnemosyne.playbook_of(${PASSED_SCOPE}, NULL)`,
      retiredKeys: sql`ARRAY(
        SELECT key FROM unnest(_keys, _graph_digests) wanted (key, digest)
        WHERE (SELECT status = 'retired' FROM mnemosyne.reasonlets
               WHERE (graph_digest, scope) = (wanted.digest, _scope)
                 AND coalesce(definition_key = wanted.key, true)
               ORDER BY definition_key NULLS LAST LIMIT 1))`,
    })};`,
});

/** Leaves no version in force, but keeps the lineage and its runs for the key's return. */
const withdrawDefinition = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.withdraw_definition(_scope text, _key text) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    in_force uuid := (
      SELECT ${versionInForce('d')} FROM mnemosyne.definitions d WHERE (scope, key) = (_scope, _key));
  BEGIN
    IF in_force IS NOT NULL THEN
      PERFORM mnemosyne.lock_reasonlet(_scope, in_force), mnemosyne.lock_metrics(_scope, in_force);
      UPDATE mnemosyne.reasonlets SET status = 'superseded' WHERE (scope, id) = (_scope, in_force);
      PERFORM mnemosyne.sync_cue_visibility(_scope, in_force);
    END IF;
    UPDATE mnemosyne.definitions SET applied = '${WITHDRAWN}', decided_at = statement_timestamp()
    WHERE (scope, key) = (_scope, _key);
  END $$;`;

/** Notes each key's applied state, and withdraws those without. Gives every key's version. */
const applyDefinitionsRoutine = new Routine({
  name: 'apply_definitions',
  parameters: { scope: 'text', definitions: 'jsonb' },
  returns: result.document<Record<string, string> | null>(),
  access: 'write',
  declare: sql`item record;`,
  body: sql`
    FOR item IN SELECT * FROM jsonb_to_recordset(_definitions) AS given (key text, applied text) LOOP
      IF item.applied IS NULL THEN
        PERFORM mnemosyne.withdraw_definition(_scope, item.key);
      ELSE
        UPDATE mnemosyne.definitions SET applied = item.applied WHERE (scope, key) = (_scope, item.key);
      END IF;
    END LOOP;
    RETURN (SELECT json_object_agg(key, reasonlet_id) FROM mnemosyne.definitions WHERE scope = _scope);`,
});

const applyLessonsRoutine = new Routine({
  name: 'apply_lessons',
  parameters: { scope: 'text', ids: 'text[]', applied: 'text' },
  returns: result.nothing,
  access: 'write',
  body: sql`
    UPDATE mnemosyne.lessons SET applied = _applied WHERE scope = _scope AND id = ANY (_ids::uuid[]);
    UPDATE mnemosyne.lessons SET status = 'retired', decided_at = statement_timestamp()
    WHERE scope = _scope AND id = ANY (_ids::uuid[]) AND _applied = '${WITHDRAWN}';
    RETURN NULL;`,
});

/** A rule with no status goes. Approvals come last, when the rules that they replace are out of their way. */
const applyRulesRoutine = new Routine({
  name: 'apply_rules',
  parameters: { scope: 'text', rules: 'jsonb' },
  returns: result.nothing,
  access: 'write',
  declare: sql`item record;`,
  body: sql`
    PERFORM mnemosyne.lock_rules(_scope);
    FOR item IN
      SELECT * FROM jsonb_to_recordset(_rules) AS given (id uuid, spec jsonb, status text)
      ORDER BY status = 'approved' NULLS FIRST
    LOOP
      IF item.status IS NULL THEN
        DELETE FROM mnemosyne.rules WHERE (scope, id) = (_scope, item.id);
        CONTINUE;
      END IF;
      INSERT INTO mnemosyne.rules (scope, id, spec, origin, status, created_at, applied)
      VALUES (_scope, item.id, item.spec, CASE WHEN item.status = 'approved' THEN 'person' ELSE 'learned' END,
              'active', statement_timestamp(), item.status)
      ON CONFLICT (scope, id) DO UPDATE
      SET spec = item.spec, status = 'active', decided_at = NULL, applied = item.status;
      IF item.status <> 'learned' THEN
        PERFORM mnemosyne.decide_on_rule(
          _scope, item.id, CASE WHEN item.status = 'approved' THEN 'active' ELSE 'retired' END);
      END IF;
    END LOOP;
    RETURN NULL;`,
});

export const routines = [
  beginRoutine,
  withdrawDefinition,
  applyDefinitionsRoutine,
  applyLessonsRoutine,
  applyRulesRoutine,
];

/** One `apply`, inside its transaction. */
class Applier {
  constructor(
    private readonly context: Context,
    private readonly session: Session,
    private readonly scope: string,
  ) {}

  async plan(playbook: Playbook): Promise<Plan> {
    const { scope } = this;
    const { rows, retiredKeys } = await this.session.call(beginRoutine, {
      scope,
      keys: playbook.procedures.map(({ key }) => key),
      graphDigests: playbook.procedures.map(({ graph }) => graphDigest(graph)),
    });
    return planApply(playbook, {
      ...(await toHeld(this.context.payloads, scope, rows)),
      retiredKeys,
    });
  }

  /** Gives each key's version. */
  async writeProcedures(steps: Plan['procedures'], embeddings?: Map<string, unknown>) {
    const { context, session, scope } = this;
    for (const { wanted, change } of steps) {
      if (!wanted || !change) continue;
      const cues = wanted.questions.map((question) => ({
        question,
        embedding: embeddings?.get(question),
      }));
      const args = await defineArguments(context, { scope, ...wanted, cues });
      await session.call(defineRoutine, { ...args, overrules: true });
    }
    const definitions = steps.map(({ wanted, held }) => ({
      key: (wanted ?? held)!.key,
      applied: wanted && procedureDigest(wanted),
    }));
    const versions = await session.call(applyDefinitionsRoutine, { scope, definitions });
    return new Map(Object.entries(versions ?? {}));
  }

  async writeLessons(steps: Plan['lessons'], versions: Map<string, string>): Promise<void> {
    const { context, session, scope } = this;
    const removed = steps.flatMap(({ wanted, held }) => (wanted ? [] : held!.id));
    await session.call(applyLessonsRoutine, { scope, ids: removed, applied: WITHDRAWN });

    const hasher = await LessonHasher.open(context.payloads, scope, session.call.bind(session));
    const ids: string[] = [];
    for (const { wanted, held, change } of steps) {
      if (!wanted) continue;
      const { procedure, ...fields } = wanted;
      const reasonletId = procedure === undefined ? undefined : versions.get(procedure);
      const lesson = await writtenLessonColumns(context, hasher, { scope, ...fields, reasonletId });
      ids.push(
        change ? (await session.call(addLessonRoutine, { scope, lesson })).lessonId : held!.id,
      );
    }
    await session.call(applyLessonsRoutine, { scope, ids, applied: LESSON_IN_FORCE });
  }

  async writeRules(steps: Plan['rules']): Promise<void> {
    const rules = steps.map(({ wanted, held, change }) => {
      const { spec } = change && wanted ? wanted : held!;
      return { id: ruleId(spec), spec, status: wanted?.status };
    });
    await this.session.call(applyRulesRoutine, { scope: this.scope, rules });
  }
}

function requireConsent(changes: PlaybookChange[], force = false, expected = changes): void {
  // Fewer changes will do: another replica may have applied the same folder.
  const agreed = new Set(expected.map(canonicalJson));
  if (!changes.every((change) => agreed.has(canonicalJson(change)))) {
    const message = 'the scope or the playbook has changed since the dry run';
    throw new MnemosyneException('InvalidState', message, { stale: true });
  }
  const conflicts = changes.filter(({ conflict }) => conflict);
  if (conflicts.length > 0 && !force) {
    throw new MnemosyneException(
      'InvalidState',
      `${conflicts.length} of the changes would undo what a person did in the scope: ` +
        'a dry run lists them; pull that into the folder, or use force',
    );
  }
}

export const applyPlaybook = operation(applyPlaybookInput, async (context, input, options) => {
  const { scope, playbook, embeddings, dryRun, force, expected } = input;
  const changes = await context.database.withSession({ ...options, scope }, (session) =>
    session.atomically(async () => {
      const applier = new Applier(context, session, scope);
      const plan = await applier.plan(playbook);
      if (dryRun) return plan.changes;
      requireConsent(plan.changes, force, expected);
      const versions = await applier.writeProcedures(plan.procedures, embeddings);
      if (plan.lessons.length > 0) await applier.writeLessons(plan.lessons, versions);
      if (plan.rules.length > 0) await applier.writeRules(plan.rules);
      return plan.changes;
    }),
  );
  context.indexer.note(scope, embeddings?.size ?? 0, options);
  return { changes };
});
