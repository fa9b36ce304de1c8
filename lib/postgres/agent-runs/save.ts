import { toStorableText } from '../../model/fields.js';
import type { Json } from '../../model/json.js';
import type { CaptureOptions } from '../../store/call-options.js';
import type { Revision, SaveRunInput } from '../../store/run.store.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { EXECUTION_REF } from '../executions/read.js';
import { RECORD_COLUMNS } from '../impact/record-columns.js';
import { lessonsArgument } from '../lessons/learn.js';
import { columnsOf } from '../shared/stored-fields.js';
import { later } from '../shared/times.js';
import { fromNow } from './leases.js';
import { revisionOf, revisionText } from './revision.js';
import { checkedRecordColumns, runColumns } from './start.js';

/** Gives the new revision, or null if someone else wrote first. */
const saveRoutine = new Routine({
  name: 'save_agent_run',
  parameters: {
    ...EXECUTION_REF,
    revision: 'text',
    run: 'jsonb',
    ending: 'text',
    dueInMs: 'float8',
    turnIds: 'text[]',
    changedTurns: 'jsonb',
    lessons: 'jsonb',
  },
  returns: result.optional(result.text),
  access: 'write',
  dated: true,
  declare: sql`
    run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);
    saved timestamptz := clock_timestamp();
    due timestamptz := ${fromNow('_due_in_ms')};
    gains_subject boolean := false;
    stored mnemosyne.open_runs;`,
  body: sql`
    PERFORM mnemosyne.refuse_if_erased(_scope, run.subject_id, _began_at);
    IF _revision IS NULL THEN
      IF NOT mnemosyne.start_agent_run(_scope, _run) THEN
        RETURN NULL;
      END IF;
    ELSIF NOT mnemosyne.lock_agent_run(_scope, _execution_id, _revision) THEN
      RETURN NULL;
    ELSE
      SELECT subject_id IS NULL AND run.subject_id IS NOT NULL INTO gains_subject
      FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id);
      -- The subject changes with all that is encoded for it, so a codec can have a key for each.
      UPDATE mnemosyne.executions
      SET subject_id = run.subject_id, question = run.question,
          (${columnsOf(RECORD_COLUMNS)})
        = (${columnsOf(RECORD_COLUMNS, 'run')})
      WHERE (scope, id) = (_scope, _execution_id);
      IF _revision = '' THEN
        -- Its turns replace the input log that release 0.1.0 kept.
        PERFORM mnemosyne.delete_leftovers(_scope, _execution_id);
      END IF;
    END IF;

    INSERT INTO mnemosyne.open_runs AS o (scope, execution_id, saved_at, due_at, ending)
    VALUES (_scope, _execution_id, saved, due, _ending)
    ON CONFLICT (scope, execution_id) DO UPDATE SET
      saved_at = greatest(saved, ${later('o.saved_at', '1 microsecond')}),
      due_at = coalesce(due, CASE WHEN _ending IS NOT NULL THEN o.due_at END),
      ending = _ending
    RETURNING o.saved_at INTO stored.saved_at;

    DELETE FROM mnemosyne.turns
    WHERE (scope, execution_id) = (_scope, _execution_id) AND id <> ALL (_turn_ids);
    INSERT INTO mnemosyne.turns AS t (scope, execution_id, id, ordinal, runs_until, content)
    SELECT _scope, _execution_id, id, ordinal, runs_until, content
    FROM jsonb_to_recordset(_changed_turns)
      AS changed (id text, ordinal integer, runs_until timestamptz, content text)
    ON CONFLICT (scope, execution_id, id) DO UPDATE SET
      ordinal = excluded.ordinal, content = excluded.content,
      -- A running turn may have renewed its lease since the writer read it.
      runs_until = CASE WHEN excluded.runs_until IS NOT NULL
                        THEN greatest(excluded.runs_until, t.runs_until) END;

    PERFORM mnemosyne.learn_lessons(run, _lessons);
    IF gains_subject THEN
      PERFORM mnemosyne.claim_lesson_reports(run);
    END IF;
    RETURN to_json(${revisionText('stored')});`,
});

export const discardRoutine = new Routine({
  name: 'discard_agent_run',
  parameters: { ...EXECUTION_REF, revision: 'text' },
  returns: result.boolean,
  access: 'write',
  body: sql`
    IF NOT mnemosyne.lock_agent_run(_scope, _execution_id, _revision) THEN
      RETURN 'false';
    END IF;
    PERFORM mnemosyne.detach_children(_scope, _execution_id);
    DELETE FROM mnemosyne.executions WHERE (scope, id) = (_scope, _execution_id);
    RETURN 'true';`,
});

export const routines = [saveRoutine, discardRoutine];

export async function saveRun(
  context: Context,
  input: SaveRunInput,
  options: CaptureOptions,
): Promise<Revision | undefined> {
  const { scope, executionId, revision, question, dueInMs, state } = input;
  const { subjectId } = input.provenance;
  const encode = (value: unknown) => context.payloads.seal(value as Json, { scope, subjectId });

  const next = revisionOf('', state.turns, subjectId);
  const changedTurns = await Promise.all(
    [...state.turns.entries()]
      .filter(([, { id }]) => next.turns.get(id) !== revision?.turns.get(id))
      .map(async ([ordinal, { id, runsUntil, ...content }]) => ({
        id,
        ordinal,
        runs_until: runsUntil && new Date(runsUntil),
        content: await encode(content),
      })),
  );
  const args = {
    scope,
    executionId,
    revision: revision?.savedAt,
    run: {
      ...runColumns(input),
      ...checkedRecordColumns(input.record),
      has_leftovers: true,
      question: await encode(question && toStorableText(question)),
    },
    ending: await encode(state.ending),
    dueInMs,
    turnIds: [...next.turns.keys()],
    changedTurns,
    lessons: await lessonsArgument(context, input, options),
  };
  const savedAt = await context.database.call(saveRoutine, args, options);
  return savedAt === undefined ? undefined : { ...next, savedAt };
}
