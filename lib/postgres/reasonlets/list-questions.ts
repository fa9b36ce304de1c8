import { attempt } from '../../model/result.js';
import { questionsQuery } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { PAGE_PARAMETERS, pageEntry, toPage } from '../shared/paging.js';
import { REASONLET_REF } from './read.js';

const cue = result.row({
  stored: result.text,
  subjectId: result.optional(result.text),
  defined: result.boolean,
});
const entry = pageEntry(cue);

/** A cursor is "<cue id>_<lineage id>". */
const listQuestionsRoutine = new Routine({
  name: 'list_questions',
  parameters: { ...REASONLET_REF, executionId: 'uuid', ...PAGE_PARAMETERS },
  returns: result.list(entry),
  access: 'read',
  declare: sql`
    lineage uuid := mnemosyne.require_reasonlet(_scope, _reasonlet_id);
    cursor_cue bigint := split_part(_cursor, '_', 1);`,
  body: sql`
    RETURN array_to_json(ARRAY(
      SELECT ${entry.of({
        cursor: `concat(id, '_', lineage)`,
        item: cue.of({
          stored: 'question',
          subjectId: 'subject_id',
          defined: 'definition_key IS NOT NULL',
        }),
      })}
      FROM mnemosyne.cues
      WHERE scope = _scope AND reasonlet_id = ANY (ARRAY(
          SELECT id FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (lineage, _scope)))
        AND (_execution_id IS NULL OR execution_id = _execution_id)
        AND (_cursor IS NULL OR id < cursor_cue)
      ORDER BY id DESC LIMIT _limit + 1));`,
});

export const routines = [listQuestionsRoutine];

export const listQuestions = operation(
  questionsQuery,
  async ({ database, payloads }, query, options) => {
    const page = toPage(await database.call(listQuestionsRoutine, query, options), query.limit);
    const items = page.items.map(async ({ stored, subjectId, defined }) => {
      // One person's destroyed key must not hide everyone else's questions.
      const opened = await attempt(() => payloads.open(stored, { scope: query.scope, subjectId }));
      return { question: opened.ok ? (opened.value as string) : null, defined };
    });
    return { ...page, items: await Promise.all(items) };
  },
);
