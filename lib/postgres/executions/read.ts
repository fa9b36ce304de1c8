import type { ExecutionDetails } from '../../model/execution.js';
import type { Json } from '../../model/json.js';
import type { CallOptions } from '../../store/call-options.js';
import type { Position } from '../../store/executions.types.js';
import type { PayloadContext } from '../../store/payload-codec.js';
import type { ExecutionRef } from '../../store/store.types.js';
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

const getRoutine = readExecution(
  'get_execution',
  sql`json_build_array(${EXECUTION_JSON}, e.question, e.metadata, e.result, e.failure)`,
);
const subjectRoutine = readExecution('execution_subject', sql`to_json(e.subject_id)`);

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

export const routines = [getRoutine, subjectRoutine, positionRoutine];

type Stored = string | null;

export function ownedBy({ scope }: ExecutionRef, subject: Stored): PayloadContext {
  return { scope, subjectId: subject ?? undefined };
}

/** Whose payloads an execution's are. Only a codec needs to know, and pays the round trip. */
export async function ownerOf(context: Context, ref: ExecutionRef, options?: CallOptions) {
  if (!context.payloads.encodes) return ownedBy(ref, null);
  return ownedBy(ref, (await context.database.call(subjectRoutine, ref, options)) as Stored);
}

export async function getExecution(
  { database, payloads }: Context,
  ref: ExecutionRef,
  options?: CallOptions,
): Promise<ExecutionDetails> {
  const found = await database.call(getRoutine, ref, options);
  const [row, question, metadata, result, failure] = found as [
    ExecutionRow,
    Stored,
    Stored,
    Stored,
    Stored,
  ];
  const owner = ownedBy(ref, row.provenance.subjectId ?? null);
  return {
    ...toExecution(row),
    question: (await payloads.open(question, owner)) as Stored,
    metadata: JSON.parse(metadata ?? 'null') as Json,
    result: await payloads.open(result, owner),
    failure: await payloads.open(failure, owner),
  };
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
