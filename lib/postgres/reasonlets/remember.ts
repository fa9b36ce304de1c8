import type * as z from 'zod';
import type { CaptureOptions } from '../../store/call-options.js';
import { rememberInput } from '../../store/store.schemas.js';
import type { RememberReceipt } from '../../store/store.types.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { lessonsArgument } from '../lessons/learn.js';
import { operation } from '../operation.js';
import { capturedReasonletColumns } from '../shared/reasonlet-rows.js';
import { cueArguments, cuesIn } from './learn-cues.js';
import { runColumns } from './one-shot-runs.js';
import { rememberReceiptResult } from './receipts.js';

const rememberCapture = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.remember_capture(
    _capture jsonb, _generation integer, _embedding vector, _sketch bit, _began_at timestamptz
  ) RETURNS json LANGUAGE plpgsql AS $$
  DECLARE
    run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _capture -> 'run');
    earlier json := mnemosyne.earlier_receipt(run);
    reasonlet record;
  BEGIN
    IF earlier IS NOT NULL THEN
      RETURN earlier;
    END IF;
    PERFORM mnemosyne.refuse_if_erased(run.scope, run.subject_id, _began_at, run.key_digest);
    reasonlet := mnemosyne.find_or_create_reasonlet(
      mnemosyne.to_reasonlet_row(run.scope, _capture -> 'reasonlet'), _generation, _embedding);
    run.reasonlet_id := reasonlet.id;
    run.receipt := mnemosyne.graph_receipt(
      reasonlet.kind, reasonlet.id, reasonlet.version, reasonlet.status);
    RETURN mnemosyne.add_run(
      run, reasonlet.status, reasonlet.kind <> 'execution_only',
      jsonb_build_object('intent', reasonlet.intent) || (_capture -> 'phrasing'),
      _generation, _embedding, _sketch, _capture -> 'lessons');
  END $$;`;

const rememberRoutine = new Routine({
  name: 'remember',
  parameters: {
    scope: 'text',
    capture: 'jsonb',
    embedding: 'vector',
    sketch: 'bit',
  },
  returns: rememberReceiptResult,
  access: 'write',
  dated: true,
  usesVectors: true,
  body: sql`RETURN mnemosyne.remember_capture(_capture, _generation, _embedding, _sketch, _began_at);`,
});

export const routines = [rememberCapture, rememberRoutine];

export type PreparedRemember = Awaited<ReturnType<typeof prepareRemember>>;

export async function prepareRemember(
  context: Context,
  input: z.output<typeof rememberInput>,
  options: CaptureOptions,
) {
  const { scope, provenance, name, parentId } = input;
  const cue = { ...input, subjectId: provenance.subjectId };
  const { phrasing, embedding, sketch } = await cueArguments(context, cue, options);
  const requireReview = context.requireReview || options.requireReview === true;
  const reasonlet = capturedReasonletColumns(input, requireReview);
  const target = ['remember', reasonlet.graph_digest, name, parentId, reasonlet.impersonal];
  const lessons = await lessonsArgument(context, input, options);
  const capture = { run: runColumns(input, target), reasonlet, phrasing, lessons };
  return { scope, capture, embedding, sketch };
}

export async function rememberPrepared(
  { database, indexer }: Context,
  prepared: PreparedRemember,
  options: CaptureOptions,
): Promise<RememberReceipt> {
  const receipt = await database.call(rememberRoutine, prepared, options);
  indexer.note(prepared.scope, cuesIn(prepared.capture.phrasing), options);
  return receipt;
}

export const remember = operation(rememberInput, async (context, input, options) =>
  rememberPrepared(context, await prepareRemember(context, input, options), options),
);
