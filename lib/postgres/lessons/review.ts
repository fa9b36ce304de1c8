import { digestOf } from '../../model/json.js';
import type { AddLessonInput } from '../../store/lessons.types.js';
import { addLessonInput, lessonDecision } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { raise, raiseStale, Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { calling, operation } from '../operation.js';
import { LessonHasher } from './hashing.js';
import { DECIDED_PER_TOOL, WRITTEN_PER_SCOPE } from './rules.js';

/** Records a person's decision. The caller holds the tool's lock if it makes the lesson active. */
const decide = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.decide_on_lesson(_lesson mnemosyne.lessons, _status text)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    decided timestamptz := clock_timestamp();
  BEGIN
    IF _status = 'active' AND (
      SELECT count(*) >= ${DECIDED_PER_TOOL} FROM mnemosyne.lessons
      WHERE (scope, status) = (_lesson.scope, 'active') AND decided_at IS NOT NULL
        AND id <> _lesson.id AND tool IS NOT DISTINCT FROM _lesson.tool
        AND (tool IS NOT NULL OR lineage_id IS NOT DISTINCT FROM _lesson.lineage_id)
    ) THEN
      ${raise(
        'InvalidState',
        `its tool or procedure has ${DECIDED_PER_TOOL} lessons that people wrote or approved: retire one first`,
      )};
    ELSIF (_status, _lesson.origin) = ('active', 'person') AND (
      SELECT count(*) >= ${WRITTEN_PER_SCOPE} FROM mnemosyne.lessons
      WHERE (scope, status, origin) = (_lesson.scope, 'active', 'person') AND id <> _lesson.id
    ) THEN
      ${raise(
        'InvalidState',
        `the scope has ${WRITTEN_PER_SCOPE} lessons that people wrote: retire one first`,
      )};
    END IF;
    UPDATE mnemosyne.lessons SET status = _status, decided_at = decided
    WHERE (scope, id) = (_lesson.scope, _lesson.id) AND (status <> _status OR decided_at IS NULL);
  END $$;`;

const receipt = result.row({ lessonId: result.text });

export const addLessonRoutine = new Routine({
  name: 'add_lesson',
  parameters: { scope: 'text', lesson: 'jsonb', replaces: 'jsonb' },
  returns: receipt,
  access: 'write',
  declare: sql`
    lesson mnemosyne.lessons := jsonb_populate_record(NULL::mnemosyne.lessons, _lesson);
    replaced mnemosyne.lessons;`,
  body: sql`
    IF lesson.reasonlet_id IS NOT NULL THEN
      lesson.lineage_id := mnemosyne.require_reasonlet(_scope, lesson.reasonlet_id);
    END IF;
    PERFORM mnemosyne.lock_lessons_on(_scope, lesson.tool);
    IF _replaces IS NOT NULL THEN
      SELECT * INTO replaced FROM mnemosyne.lessons
      WHERE (scope, id) = (_scope, (_replaces ->> 'lessonId')::uuid) FOR UPDATE;
      IF NOT FOUND THEN
        ${raise('NotFound', 'replaces.lessonId: no such lesson in this scope')};
      -- A repeated call finds that the first has made the change.
      ELSIF replaced.status <> _replaces ->> 'status' AND NOT (replaced.status = 'retired' AND EXISTS (
        SELECT FROM mnemosyne.lessons WHERE (digest, scope, status) = (lesson.digest, _scope, 'active')
      )) THEN
        ${raiseStale('the lesson')};
      END IF;
      PERFORM mnemosyne.decide_on_lesson(replaced, 'retired');
    END IF;
    PERFORM mnemosyne.insert_lesson(lesson);
    SELECT * INTO lesson FROM mnemosyne.lessons WHERE (digest, scope) = (lesson.digest, _scope);
    PERFORM mnemosyne.decide_on_lesson(lesson, 'active');
    RETURN ${receipt.of({ lessonId: 'lesson.id' })};`,
});

const reviewRoutine = new Routine({
  name: 'review_lesson',
  parameters: { scope: 'text', lessonId: 'uuid', status: 'text', expected: 'jsonb' },
  returns: result.nothing,
  access: 'write',
  declare: sql`lesson mnemosyne.lessons;`,
  body: sql`
    PERFORM mnemosyne.lock_lessons_on(_scope, tool) FROM mnemosyne.lessons
    WHERE (scope, id) = (_scope, _lesson_id);
    SELECT * INTO lesson FROM mnemosyne.lessons WHERE (scope, id) = (_scope, _lesson_id) FOR UPDATE;
    IF NOT FOUND THEN
      ${raise('NotFound', 'lessonId: no such lesson in this scope')};
    ELSIF lesson.status <> _expected ->> 'status' THEN
      ${raiseStale('the lesson')};
    ELSIF lesson.status = 'retired' AND _status = 'active' THEN
      ${raise('InvalidState', 'a retired lesson cannot be approved; add it as your own')};
    END IF;
    PERFORM mnemosyne.decide_on_lesson(lesson, _status);
    RETURN NULL;`,
});

export const routines = [decide, addLessonRoutine, reviewRoutine];

export async function writtenLessonColumns(
  { payloads }: Context,
  hasher: LessonHasher,
  { scope, text, tool, reasonletId }: AddLessonInput,
) {
  return {
    ...{ scope, origin: 'person', status: 'active', tool, reasonlet_id: reasonletId },
    ...(await hasher.digestColumns(digestOf(['person', text, tool, reasonletId]))),
    text: await payloads.seal(text, { scope }),
  };
}

export const addLesson = operation(addLessonInput, async (context, input, options) => {
  const { scope, replaces } = input;
  const hasher = await LessonHasher.forCall(context, scope, options);
  const lesson = await writtenLessonColumns(context, hasher, input);
  return context.database.call(addLessonRoutine, { scope, lesson, replaces }, options);
});

const reviewing = (status: 'active' | 'retired') =>
  operation(lessonDecision, calling(reviewRoutine, { status }));

export const approveLesson = reviewing('active');
export const retireLesson = reviewing('retired');
