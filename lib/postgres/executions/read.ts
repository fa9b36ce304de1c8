import type { ExecutionDetails } from '../../model/execution.js';
import { digestOf } from '../../model/json.js';
import type { Json } from '../../model/json.js';
import type { RunRecord } from '../../model/run-record.js';
import type { CallOptions } from '../../store/call-options.js';
import { keyRef } from '../../store/executions.schemas.js';
import type { PayloadContext } from '../../store/payload-codec.js';
import { executionRef } from '../../store/store.schemas.js';
import type { ExecutionRef } from '../../store/store.types.js';
import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { operation } from '../operation.js';
import { executionJson, executionResult } from '../shared/execution-rows.js';
import { NO_SUCH_EXECUTION } from '../shared/locks.js';

export const EXECUTION_REF = { scope: 'text', executionId: 'uuid' } as const;
export const POSITION_MISSING = 'position missing: it was pruned, or never kept';

/** Fails unless the execution exists, and gives its subject. */
const requireExecution = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.require_execution(_scope text, _id uuid, OUT subject text)
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    SELECT subject_id INTO subject FROM mnemosyne.executions WHERE (scope, id) = (_scope, _id);
    IF NOT FOUND THEN
      ${raise('NotFound', NO_SUCH_EXECUTION)};
    END IF;
  END $$;`;

const payload = result.nullable(result.text);
const details = result.row({
  execution: executionResult,
  question: payload,
  metadata: payload,
  result: payload,
  failure: payload,
  record: result.optional(result.document<RunRecord>()),
});

/** By its id, or else by the key that it was started with. */
const getRoutine = new Routine({
  name: 'get_execution',
  parameters: { ...EXECUTION_REF, keyDigest: 'text' },
  returns: details,
  access: 'read',
  declare: sql`
    wanted uuid := coalesce(_execution_id, (
      SELECT id FROM mnemosyne.executions WHERE (key_digest, scope) = (_key_digest, _scope) AND resumable));
    answer json;`,
  body: sql`
    SELECT ${details.from('e', { execution: executionJson('e') })}
    INTO answer FROM mnemosyne.executions e WHERE (scope, id) = (_scope, wanted);
    IF wanted IS NULL THEN
      ${raise('NotFound', 'idempotencyKey: no run in this scope was started with it')};
    ELSIF NOT FOUND THEN
      ${raise('NotFound', NO_SUCH_EXECUTION)};
    END IF;
    RETURN answer;`,
});

const subjectRoutine = new Routine({
  name: 'execution_subject',
  parameters: EXECUTION_REF,
  returns: result.optional(result.text),
  access: 'read',
  body: sql`RETURN to_json(mnemosyne.require_execution(_scope, _execution_id));`,
});

const storedPosition = result.row({
  subjectId: result.optional(result.text),
  stored: result.text,
  nextOrdinal: result.number,
});

const positionRoutine = new Routine({
  name: 'execution_position',
  parameters: EXECUTION_REF,
  returns: storedPosition,
  access: 'read',
  declare: sql`
    subject text := mnemosyne.require_execution(_scope, _execution_id);
    answer json;`,
  body: sql`
    SELECT ${storedPosition.of({
      subjectId: 'subject',
      stored: 'position',
      nextOrdinal: 'next_ordinal',
    })}
    INTO answer FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, _execution_id);
    IF NOT FOUND THEN
      ${raise('NotFound', POSITION_MISSING)};
    END IF;
    RETURN answer;`,
});

export const routines = [requireExecution, getRoutine, subjectRoutine, positionRoutine];

/** Whose payloads an execution's are. Only a codec needs to know, and pays the round trip. */
export async function ownerOf(
  { database, payloads }: Context,
  ref: ExecutionRef,
  options?: CallOptions,
): Promise<PayloadContext> {
  const subjectId = payloads.encodes
    ? await database.call(subjectRoutine, ref, options)
    : undefined;
  return { scope: ref.scope, subjectId };
}

async function readDetails(
  { database, payloads }: Context,
  ref: { scope: string; executionId?: string; keyDigest?: string },
  options: CallOptions,
): Promise<ExecutionDetails> {
  const stored = await database.call(getRoutine, ref, options);
  const owner = { scope: ref.scope, subjectId: stored.execution.provenance.subjectId };
  return {
    ...stored.execution,
    question: (await payloads.open(stored.question, owner)) as string | null,
    metadata: JSON.parse(stored.metadata ?? 'null') as Json,
    result: await payloads.open(stored.result, owner),
    failure: await payloads.open(stored.failure, owner),
    ...(stored.record && { record: stored.record }),
  };
}

export const getExecution = operation(executionRef, readDetails);

export const findByKey = operation(keyRef, (context, { scope, idempotencyKey }, options) =>
  readDetails(context, { scope, keyDigest: digestOf(idempotencyKey) }, options),
);

export const position = operation(executionRef, async ({ database, payloads }, ref, options) => {
  const { subjectId, stored, nextOrdinal } = await database.call(positionRoutine, ref, options);
  return { position: await payloads.open(stored, { scope: ref.scope, subjectId }), nextOrdinal };
});
