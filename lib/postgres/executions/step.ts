import type * as z from 'zod';
import { canonicalJson } from '../../model/json.js';
import { MnemosyneException } from '../../model/result.js';
import type { CallOptions } from '../../store/call-options.js';
import type { stepInput } from '../../store/executions.schemas.js';
import type { Transition } from '../../store/executions.types.js';
import { raise, Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { EXECUTION_REF, ownerOf, POSITION_MISSING } from './read.js';

/** Locks the execution as `run`, and says that nothing changed if it has finished. */
export const LOCK_IF_ACTIVE = sql`
  run := mnemosyne.lock_execution(_scope, _execution_id);
  IF run.status <> 'active' THEN
    RETURN json_build_object('changed', false, 'status', run.status);
  END IF;`;

const stepRoutine = new Routine({
  name: 'step',
  parameters: { ...EXECUTION_REF, ordinal: 'integer', input: 'text', position: 'text' },
  access: 'write',
  declare: sql`
    run mnemosyne.executions;
    expected integer;`,
  body: sql`
    ${LOCK_IF_ACTIVE}
    WITH advanced AS (
      UPDATE mnemosyne.positions
      SET next_ordinal = next_ordinal + 1, position = _position, updated_at = clock_timestamp()
      WHERE (scope, execution_id, next_ordinal) = (_scope, _execution_id, _ordinal)
      RETURNING updated_at
    )
    INSERT INTO mnemosyne.inputs (scope, execution_id, ordinal, created_at, input)
    SELECT _scope, _execution_id, _ordinal, updated_at, _input FROM advanced;
    IF FOUND THEN
      RETURN json_build_object('changed', true, 'status', run.status);
    END IF;

    SELECT next_ordinal INTO expected FROM mnemosyne.positions
    WHERE (scope, execution_id) = (_scope, _execution_id);
    IF NOT FOUND THEN
      ${POSITION_MISSING};
    ELSIF _ordinal > expected THEN
      ${raise('InvalidState', 'ordinal: % would leave a gap; the next is %', '_ordinal', 'expected')};
    END IF;
    RETURN json_build_object('changed', false, 'status', run.status, 'logged', (
      SELECT input FROM mnemosyne.inputs
      WHERE (scope, execution_id, ordinal) = (_scope, _execution_id, _ordinal)));`,
});

export const routines = [stepRoutine];

export async function step(
  context: Context,
  { input, position, ...entry }: z.output<typeof stepInput>,
  options?: CallOptions,
): Promise<Transition> {
  const { database, payloads } = context;
  const owner = await ownerOf(context, entry, options);
  const sealed = {
    input: await payloads.seal(input, owner),
    position: await payloads.seal(position, owner),
  };
  const answer = await database.call(stepRoutine, { ...entry, ...sealed }, options);
  const { logged, ...transition } = answer as Transition & { logged?: string | null };

  // Compared here, because a codec may encode equal inputs differently.
  if (logged === undefined) return transition;
  if (canonicalJson(await payloads.open(logged, owner)) === canonicalJson(input)) return transition;
  throw new MnemosyneException('InvalidState', `ordinal: ${entry.ordinal} holds another input`);
}
