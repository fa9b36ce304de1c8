import type { Graph } from '../../model/graph.js';
import { procedureDigest } from '../../model/playbook.js';
import type { PlaybookRule } from '../../model/playbook.js';
import { specOf } from '../../model/rule.js';
import type { Rule } from '../../model/rule.js';
import { LESSON_IN_FORCE } from '../../playbook/plan.js';
import type { HeldPlaybook } from '../../playbook/plan.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import { restsOnRuns, ruleJson, ruleResult } from '../rules/rows.js';
import type { Payloads } from '../shared/payloads.js';

const optionalText = result.optional(result.text);

/** pgvector's binary form is a header of four bytes, and then big-endian floats. */
function toVector(base64: string): Float32Array {
  return new Float32Array(
    new Uint8Array(Buffer.from(base64, 'base64').subarray(4).swap32()).buffer,
  );
}

const question = result.row({
  sealed: result.text,
  embedding: result.optional(result.mapped(result.text, toVector)),
});
const version = result.row({
  name: result.text,
  intent: optionalText,
  graph: result.document<Graph>(),
  instructions: optionalText,
  decidedAt: result.time,
  questions: result.list(question),
});
const definition = result.row({
  key: result.text,
  applied: optionalText,
  version: result.optional(version),
});
const lesson = result.row({
  id: result.text,
  sealed: result.text,
  tool: optionalText,
  procedure: optionalText,
  isActive: result.boolean,
  applied: optionalText,
});
const rule = result.row({ rule: ruleResult, isDecided: result.boolean, applied: optionalText });

export const playbookRows = result.row({
  definitions: result.list(definition),
  lessons: result.list(lesson),
  rules: result.list(rule),
});

export type PlaybookRows = result.Parsed<typeof playbookRows>;

/** The active version under the definition `d`. Only where a person chose another does it search. */
export const versionInForce = (d: string) => sql`(
  SELECT CASE WHEN written.status = 'active' THEN written.id ELSE (
    SELECT id FROM mnemosyne.reasonlets
    WHERE (lineage_id, scope) = (written.lineage_id, _scope) AND status::text = 'active' LIMIT 1) END
  FROM mnemosyne.reasonlets written WHERE (written.scope, written.id) = (_scope, ${d}.reasonlet_id))`;

/** The {@link playbookRows} of a scope, with the questions' vectors if there is a `_generation`. */
const playbookOf = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.playbook_of(
    _scope text, _generation integer, _with_definitions boolean DEFAULT true
  ) RETURNS json LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN ${playbookRows.of({
      definitions: sql`ARRAY(
        SELECT ${definition.of({
          key: 'd.key',
          applied: 'd.applied',
          version: sql`(
            SELECT ${version.of({
              name: 'written.name',
              intent: 'written.intent',
              // An approved departure that a host remembered may hold someone's data.
              graph: 'CASE WHEN r.impersonal THEN r.graph ELSE written.graph END',
              instructions: 'd.instructions',
              decidedAt: 'd.decided_at',
              questions: sql`ARRAY(
                SELECT ${question.of({
                  sealed: 'c.question',
                  embedding: sql`(
                    SELECT encode(vector_send(embedding), 'base64') FROM mnemosyne.cue_vectors
                    WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, r.id, _generation, c.id))`,
                })}
                FROM mnemosyne.cues c
                WHERE (c.scope, c.reasonlet_id, c.definition_key) = (_scope, r.id, d.key) ORDER BY c.id)`,
            })}
            FROM mnemosyne.reasonlets r, mnemosyne.reasonlets written
            WHERE (r.scope, r.id) = (_scope, ${versionInForce('d')})
              AND (written.scope, written.id) = (_scope, d.reasonlet_id)
              AND (r.impersonal OR written.status <> 'retired'))`,
        })}
        FROM mnemosyne.definitions d WHERE d.scope = _scope AND _with_definitions ORDER BY d.key)`,
      lessons: sql`ARRAY(
        SELECT ${lesson.of({
          id: 'l.id',
          sealed: 'l.text',
          tool: 'l.tool',
          procedure: 'topic.key',
          isActive: `l.status = 'active'`,
          applied: 'l.applied',
        })}
        FROM mnemosyne.lessons l, LATERAL (SELECT (
          SELECT definition_key FROM mnemosyne.reasonlets
          WHERE (lineage_id, scope) = (l.lineage_id, _scope) LIMIT 1) AS key OFFSET 0) topic
        WHERE (l.scope, l.origin) = (_scope, 'person') AND l.text IS NOT NULL
          -- A learned procedure has no name in another scope.
          AND (l.lineage_id IS NULL OR l.tool IS NOT NULL OR topic.key IS NOT NULL)
        ORDER BY l.created_at, l.id)`,
      rules: sql`ARRAY(
        SELECT ${rule.of({ rule: ruleJson('r'), isDecided: 'r.decided_at IS NOT NULL', applied: 'r.applied' })}
        FROM mnemosyne.rules r WHERE r.scope = _scope AND (r.status = 'active' OR NOT ${restsOnRuns('r')}))`,
    })};
  END $$;`;

export const routines = [playbookOf];

export function toPlaybookRule(rule: Rule, isDecided = rule.approved): PlaybookRule {
  const status = !isDecided ? 'learned' : rule.approved ? 'approved' : 'retired';
  return { spec: specOf(rule), status };
}

/** Decodes the rows. Each list keeps their order. */
export async function toHeld(payloads: Payloads, scope: string, rows: PlaybookRows) {
  const open = async ({ sealed }: { sealed: string }) =>
    (await payloads.open(sealed, { scope })) as string;

  const procedures = rows.definitions.map(async ({ key, applied, version }) => {
    if (!version) return { item: { key }, applied };
    const { decidedAt: _, questions, ...fields } = version;
    const item = { key, ...fields, questions: await Promise.all(questions.map(open)) };
    return { item, state: procedureDigest(item), applied };
  });
  const lessons = rows.lessons.map(async ({ sealed, isActive, applied, ...fields }) => ({
    item: { text: await open({ sealed }), ...fields },
    state: isActive ? LESSON_IN_FORCE : undefined,
    applied,
  }));
  const rules = rows.rules.map(({ rule, isDecided, applied }) => {
    const item = { ...toPlaybookRule(rule, isDecided), hasEvidence: rule.evidence !== undefined };
    return { item, state: item.status, applied };
  });
  const [heldProcedures, heldLessons] = await Promise.all([
    Promise.all(procedures),
    Promise.all(lessons),
  ]);
  return {
    procedures: heldProcedures,
    lessons: heldLessons,
    rules,
  } satisfies Partial<HeldPlaybook>;
}
