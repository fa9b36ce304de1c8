import type { ExecutionDetails } from '../../model/execution.js';
import { digestOf } from '../../model/json.js';
import type { Json } from '../../model/json.js';
import type { CallOptions } from '../../store/call-options.js';
import type { KeyRef, Position } from '../../store/executions.types.js';
import type { PayloadContext } from '../../store/payload-codec.js';
import type { ExecutionRef, ScopeRef } from '../../store/store.types.js';
import { raise, Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { EXECUTION_JSON, toExecution } from '../shared/execution-rows.js';
import type { ExecutionRow } from '../shared/execution-rows.js';
import { NO_SUCH_EXECUTION } from '../shared/locks.js';

export const EXECUTION_REF = { scope: 'text', executionId: 'uuid' } as const;
export const POSITION_MISSING = raise('NotFound', 'position missing: it was pruned, or never kept');

export function findExecution(selection: string): string {
  return sql`
    ${selection} FROM mnemosyne.executions e WHERE (e.scope, e.id) = (_scope, _execution_id);
    IF NOT FOUND THEN
      ${NO_SUCH_EXECUTION};
    END IF;`;
}

/** A routine that gives one expression over the execution `e`. */
function readExecution(name: string, expression: string) {
  return new Routine({
    name,
    parameters: EXECUTION_REF,
    access: 'read',
    declare: sql`answer json;`,
    body: sql`
      ${findExecution(sql`SELECT ${expression} INTO answer`)}
      RETURN answer;`,
  });
}

const DETAILS = sql`json_build_array(${EXECUTION_JSON}, e.question, e.metadata, e.result, e.failure)`;

const getRoutine = readExecution('get_execution', DETAILS);
const subjectRoutine = readExecution('execution_subject', sql`to_json(e.subject_id)`);

const findRoutine = new Routine({
  name: 'find_execution',
  parameters: { scope: 'text', keyDigest: 'text' },
  access: 'read',
  declare: sql`answer json;`,
  body: sql`
    SELECT ${DETAILS} INTO answer FROM mnemosyne.executions e
    WHERE (key_digest, scope) = (_key_digest, _scope) AND resumable;
    IF NOT FOUND THEN
      ${raise('NotFound', 'idempotencyKey: no execution in this scope was started with it')};
    END IF;
    RETURN answer;`,
});

const positionRoutine = new Routine({
  name: 'execution_position',
  parameters: EXECUTION_REF,
  access: 'read',
  declare: sql`
    subject text;
    answer json;`,
  body: sql`
    ${findExecution(sql`SELECT subject_id INTO subject`)}
    SELECT json_build_array(subject, position, next_ordinal) INTO answer
    FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, _execution_id);
    IF NOT FOUND THEN
      ${POSITION_MISSING};
    END IF;
    RETURN answer;`,
});

export const routines = [getRoutine, subjectRoutine, findRoutine, positionRoutine];

type Stored = string | null;

export function ownedBy({ scope }: ScopeRef, subject: Stored): PayloadContext {
  return { scope, subjectId: subject ?? undefined };
}

/** Whose payloads an execution's are. Only a codec needs to know, and pays the round trip. */
export async function ownerOf(context: Context, ref: ExecutionRef, options?: CallOptions) {
  if (!context.payloads.encodes) return ownedBy(ref, null);
  return ownedBy(ref, (await context.database.call(subjectRoutine, ref, options)) as Stored);
}

type DetailsRow = [ExecutionRow, Stored, Stored, Stored, Stored];

async function toDetails(
  { payloads }: Context,
  ref: ScopeRef,
  found: unknown,
): Promise<ExecutionDetails> {
  const [row, question, metadata, result, failure] = found as DetailsRow;
  const owner = ownedBy(ref, row.provenance.subjectId ?? null);
  return {
    ...toExecution(row),
    question: (await payloads.open(question, owner)) as Stored,
    metadata: JSON.parse(metadata ?? 'null') as Json,
    result: await payloads.open(result, owner),
    failure: await payloads.open(failure, owner),
  };
}

export async function getExecution(context: Context, ref: ExecutionRef, options?: CallOptions) {
  return toDetails(context, ref, await context.database.call(getRoutine, ref, options));
}

export async function findByKey(context: Context, ref: KeyRef, options?: CallOptions) {
  const args = { scope: ref.scope, keyDigest: digestOf(ref.idempotencyKey) };
  return toDetails(context, ref, await context.database.call(findRoutine, args, options));
}

export async function position(
  { database, payloads }: Context,
  ref: ExecutionRef,
  options?: CallOptions,
): Promise<Position> {
  const found = await database.call(positionRoutine, ref, options);
  const [subject, stored, nextOrdinal] = found as [Stored, string, number];
  return { position: await payloads.open(stored, ownedBy(ref, subject)), nextOrdinal };
}
