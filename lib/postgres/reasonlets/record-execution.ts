import { MnemosyneException } from '../../model/result.js';
import { recordExecutionInput } from '../../store/store.schemas.js';
import { Routine, sql } from '../connection/routine.js';
import { lessonsArgument } from '../lessons/learn.js';
import { operation } from '../operation.js';
import { CUE_PARAMETERS, cueArguments, cuesIn } from './learn-cues.js';
import { runColumns } from './one-shot-runs.js';
import { runReceiptResult } from './receipts.js';

const recordExecutionRoutine = new Routine({
  name: 'record_execution',
  parameters: { scope: 'text', run: 'jsonb', ...CUE_PARAMETERS, lessons: 'jsonb' },
  returns: runReceiptResult,
  access: 'write',
  dated: true,
  usesVectors: true,
  declare: sql`
    run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);
    reasonlet record;`,
  body: sql`
    PERFORM mnemosyne.refuse_if_erased(_scope, run.subject_id, _began_at, run.key_digest);
    reasonlet := mnemosyne.hold_reasonlet(_scope, run.reasonlet_id, 'reasonletId');
    RETURN mnemosyne.add_run(
      run, reasonlet.status, false, jsonb_build_object('intent', reasonlet.intent) || _phrasing,
      _generation, _embedding, _sketch, _lessons);`,
});

export const routines = [recordExecutionRoutine];

export const recordExecution = operation(recordExecutionInput, async (context, input, options) => {
  const { scope, reasonletId, question, provenance } = input;
  if (question === undefined && input.embedding !== undefined) {
    throw new MnemosyneException('Validation', 'question: is required with an embedding');
  }
  const { subjectId } = provenance;
  const cue = question
    ? await cueArguments(context, { ...input, question, subjectId }, options)
    : undefined;
  const run = { ...runColumns(input, ['recordExecution', reasonletId]), reasonlet_id: reasonletId };
  const lessons = await lessonsArgument(context, input, options);
  const args = { scope, run, ...cue, lessons };
  const receipt = await context.database.call(recordExecutionRoutine, args, options);
  context.indexer.note(scope, cuesIn(cue?.phrasing), options);
  return receipt;
});
