import { digestOf } from '../../model/json.js';
import type { Draw } from '../../model/run-record.js';
import type { CallOptions } from '../../store/call-options.js';
import type { OpenState, RunRef, RunSnapshot, SavedTurn } from '../../store/run.store.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { EXECUTION_REF } from '../executions/read.js';
import { executionJson, executionResult, isSpent } from '../shared/execution-rows.js';
import { fromInputLog, fromWholeState, WHOLE_STATE_ID } from './earlier-releases.js';
import { revisionOf, revisionText } from './revision.js';

const turn = result.row({
  id: result.text,
  runsUntil: result.optional(result.time),
  content: result.text,
});
const openRun = result.row({
  savedAt: result.text,
  hasDeadline: result.boolean,
  ending: result.nullable(result.text),
  draw: result.optional(result.document<Draw>()),
  turns: result.list(turn),
});
const found = result.row({
  execution: executionResult,
  isTask: result.boolean,
  open: result.optional(openRun),
});
const lookUp = result.row({
  now: result.time,
  wasPruned: result.boolean,
  run: result.optional(found),
});

const readRoutine = new Routine({
  name: 'read_agent_run',
  parameters: { ...EXECUTION_REF, keyDigests: 'text[]' },
  returns: lookUp,
  access: 'read',
  declare: sql`
    found_id uuid := _execution_id;
    digest text;
    was_pruned boolean := false;
    run json;`,
  body: sql`
    FOREACH digest IN ARRAY _key_digests LOOP
      SELECT id INTO found_id FROM mnemosyne.executions
      WHERE (key_digest, scope) = (digest, _scope) AND resumable;
      was_pruned := ${isSpent('_scope', 'digest')};
      EXIT WHEN found_id IS NOT NULL OR was_pruned;
    END LOOP;

    SELECT ${found.of({
      execution: executionJson('e'),
      isTask: 'e.resumable',
      open: sql`(
        SELECT ${openRun.of({
          savedAt: revisionText('o'),
          hasDeadline: 'o.due_at IS NOT NULL',
          ending: 'o.ending',
          draw: `e.record -> 'draw'`,
          turns: sql`ARRAY(
            SELECT ${turn.from('t')}
            FROM mnemosyne.turns t WHERE (t.scope, t.execution_id) = (_scope, found_id)
            ORDER BY t.ordinal)`,
        })}
        FROM mnemosyne.open_runs o WHERE (o.scope, o.execution_id) = (_scope, found_id))`,
    })}
    INTO run FROM mnemosyne.executions e WHERE (e.scope, e.id) = (_scope, found_id);
    RETURN ${lookUp.of({ now: 'clock_timestamp()', wasPruned: 'was_pruned', run: 'run' })};`,
});

export const routines = [readRoutine];

export async function readRun(
  context: Context,
  { scope, executionId, keys = [] }: RunRef,
  options: CallOptions,
): Promise<RunSnapshot> {
  const args = { scope, executionId, keyDigests: keys.map(digestOf) };
  const { run, wasPruned, ...read } = await context.database.call(readRoutine, args, options);
  const now = read.now.getTime();
  if (!run) return { now, status: wasPruned ? 'finished' : 'missing' };
  const { execution, isTask, open } = run;
  if (execution.status !== 'active') return { now, status: 'finished', execution };

  const hasDeadline = open?.hasDeadline ?? false;
  const snapshot = { now, status: 'open', execution, isTask, hasDeadline } as const;
  const { subjectId } = execution.provenance;
  if (!open) {
    // Found by its id, it is an execution of the host's.
    const ref = { scope, executionId: execution.id };
    const state = executionId ? { turns: [] } : await fromInputLog(context, ref, options);
    return { ...snapshot, state, revision: revisionOf('', []) };
  }

  const decode = (stored: string | null) => context.payloads.open(stored, { scope, subjectId });
  const [ending, ...contents] = await Promise.all(
    [open.ending, ...open.turns.map(({ content }) => content)].map(decode),
  );
  const { savedAt, draw } = open;
  if (open.turns[0]?.id === WHOLE_STATE_ID) {
    return { ...snapshot, state: fromWholeState(contents[0]!), revision: revisionOf(savedAt, []) };
  }
  const turns = open.turns.map(({ id, runsUntil }, index): SavedTurn => ({
    ...(contents[index] as object),
    id,
    runsUntil: runsUntil?.getTime(),
  }));
  const state = { turns, draw, ending: (ending as OpenState['ending']) ?? undefined };
  return { ...snapshot, state, revision: revisionOf(savedAt, turns, subjectId) };
}
