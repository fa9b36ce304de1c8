import type { RunPoint } from '../../model/lesson.js';
import type { LessonCandidate } from '../../store/lessons.types.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import type { Payloads } from '../shared/payloads.js';
import { isFaded } from './rules.js';
import { openText, storedText, storedTextJson } from './stored-text.js';

const MOST_LEARNED = 200;

const candidate = result.row({
  id: result.text,
  lineageId: result.optional(result.text),
  usualPoints: result.document<RunPoint[]>(),
  stored: storedText,
});

export const lessonCandidatesResult = result.list(candidate);

const isAvailable = (tool: string, tools: string) =>
  sql`(${tools} IS NULL OR ${tool} IS NULL OR ${tool} = ANY (${tools}))`;

/**
 * The {@link lessonCandidatesResult} of a scope, for an agent with these tools, or with any if that
 * is NULL. All that people wrote comes first, oldest first. Then come the learned lessons that they
 * approved, and those that most subjects met.
 */
const lessonCandidates = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lesson_candidates(_scope text, _tools text[]) RETURNS json
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN array_to_json(ARRAY(
      SELECT ${candidate.from('l', {
        usualPoints: sql`coalesce(l.usual_points, '[]')`,
        stored: storedTextJson(
          'l',
          sql`CASE WHEN ${isAvailable(`l.next_step ->> 'tool'`, '_tools')} THEN l.next_step END`,
        ),
      })}
      FROM (
        SELECT *, row_number() OVER (
          PARTITION BY origin = 'person'
          ORDER BY decided_at IS NULL, subjects DESC, created_at, id) AS place
        FROM mnemosyne.lessons l
        WHERE (scope, status) = (_scope, 'active') AND NOT ${isFaded('l')}
          AND ${isAvailable('tool', '_tools')}
      ) l
      WHERE origin = 'person' OR place <= ${MOST_LEARNED}
      ORDER BY origin <> 'person', place));
  END $$;`;

export const routines = [lessonCandidates];

export function toLessonCandidates(
  payloads: Payloads,
  scope: string,
  rows: result.Parsed<typeof lessonCandidatesResult>,
): LessonCandidate[] {
  return rows.map(({ id, lineageId, usualPoints, stored }) => {
    let text: Promise<string | undefined> | undefined;
    const readText = () =>
      (text ??= openText(payloads, scope, stored).then((opened) => opened?.text));
    return { id, origin: stored.origin, tool: stored.tool, lineageId, usualPoints, readText };
  });
}
