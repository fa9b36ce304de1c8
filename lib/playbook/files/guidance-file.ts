// The one file for lessons and rules.
import * as z from 'zod';
import { firstProblem } from '../../model/fields.js';
import { canonicalJson, digestOf } from '../../model/json.js';
import { lessonIdentity, PLAYBOOK_RULE_STATUSES, playbookLesson } from '../../model/playbook.js';
import type { Playbook, PlaybookRule } from '../../model/playbook.js';
import { ruleId, ruleSpecSchema } from '../../model/rule.js';
import { listOrNothing, stampOf, toYaml, YamlSource } from './yaml-source.js';

export type Guidance = Pick<Playbook, 'lessons' | 'rules'>;

const SECTIONS = { checks: 'check', prefetch: 'prefetch' } as const;
const rules = listOrNothing(z.looseObject({ status: z.enum(PLAYBOOK_RULE_STATUSES) }));

const fileSchema = z.strictObject({
  pulled: z.unknown().optional(),
  lessons: listOrNothing(playbookLesson),
  checks: rules,
  prefetch: rules,
});

/** With `keys`, each lesson's procedure must be one of them. */
export function parseGuidance(file: string, text: string, keys?: Set<string>): Guidance {
  const source = new YamlSource(file, text);
  const { lessons, ...sections } = source.parse(fileSchema);
  const seen = new Set<string>();
  function requireNew(identity: string, path: PropertyKey[]): void {
    if (seen.has(identity)) throw source.problemAt(path, 'is listed twice');
    seen.add(identity);
  }

  lessons.forEach((lesson, index) => {
    requireNew(lessonIdentity(lesson), ['lessons', index]);
    if (lesson.procedure !== undefined && keys?.has(lesson.procedure) === false) {
      throw source.problemAt(['lessons', index, 'procedure'], 'is no key of this folder');
    }
  });
  const rules = Object.entries(SECTIONS).flatMap(([section, kind]) =>
    sections[section as keyof typeof SECTIONS].map(({ status, ...fields }, index): PlaybookRule => {
      const spec = ruleSpecSchema.safeParse({ ...fields, kind });
      if (!spec.success) {
        const { path, message } = firstProblem(spec.error);
        throw source.problemAt([section, index, ...path], message);
      }
      requireNew(ruleId(spec.data), [section, index]);
      return { spec: spec.data, status };
    }),
  );
  return { lessons, rules };
}

const sortedBy = <T>(items: T[], keyOf: (item: T) => string) =>
  items.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));

/** In an order of its own, so that every scope with the same content gives the same file. */
export function renderGuidance({ lessons, rules }: Guidance): string {
  const rulesOf = (wanted: string) =>
    sortedBy(rules, ({ spec }) => `${spec.tool} ${canonicalJson(spec)}`)
      .filter(({ spec }) => spec.kind === wanted)
      .map(({ spec: { kind: _, tool, ...rest }, status }) => ({
        tool,
        ...(JSON.parse(canonicalJson(rest)) as object),
        status,
      }));
  const content = {
    lessons: sortedBy(
      lessons.map(({ procedure, tool, text }) => ({ procedure, tool, text })),
      ({ procedure = '', tool = '', text }) => JSON.stringify([procedure, tool, text]),
    ),
    checks: rulesOf('check'),
    prefetch: rulesOf('prefetch'),
  };
  return toYaml({ pulled: stampOf(digestOf(content)), ...content });
}
