import { canonicalJson } from '../../model/json.js';
import { MnemosyneException } from '../../model/result.js';
import { stepInput } from '../../store/executions.schemas.js';
import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { EXECUTION_REF, ownerOf, POSITION_MISSING } from './read.js';
import { changed, transitionResult, unchanged } from './transition.js';

const stepped = result.row({
  transition: transitionResult,
  /** On a replay, the input that the log holds at this ordinal. */
  logged: result.optional(result.text),
});

const stepRoutine = new Routine({
  name: 'step',
  parameters: { ...EXECUTION_REF, ordinal: 'integer', input: 'text', position: 'text' },
  returns: stepped,
  access: 'write',
  declare: sql`
    run mnemosyne.executions;
    stepped_at timestamptz;
    expected integer;`,
  body: sql`
    run := mnemosyne.lock_execution(_scope, _execution_id);
    IF run.status <> 'active' THEN
      RETURN ${stepped.of({ transition: unchanged('run.status'), logged: 'NULL' })};
    END IF;

    stepped_at := clock_timestamp();
    UPDATE mnemosyne.positions
    SET next_ordinal = next_ordinal + 1, position = _position, updated_at = stepped_at
    WHERE (scope, execution_id, next_ordinal) = (_scope, _execution_id, _ordinal);
    IF FOUND THEN
      INSERT INTO mnemosyne.inputs (scope, execution_id, ordinal, created_at, input)
      VALUES (_scope, _execution_id, _ordinal, stepped_at, _input);
      RETURN ${stepped.of({ transition: changed('run.status'), logged: 'NULL' })};
    END IF;

    SELECT next_ordinal INTO expected FROM mnemosyne.positions
    WHERE (scope, execution_id) = (_scope, _execution_id);
    IF NOT FOUND THEN
      ${raise('NotFound', POSITION_MISSING)};
    ELSIF _ordinal > expected THEN
      ${raise('InvalidState', 'ordinal: % would leave a gap; the next is %', '_ordinal', 'expected')};
    END IF;
    RETURN ${stepped.of({
      transition: unchanged('run.status'),
      logged: sql`coalesce((
        SELECT input FROM mnemosyne.inputs
        WHERE (scope, execution_id, ordinal) = (_scope, _execution_id, _ordinal)), 'null')`,
    })};`,
});

export const routines = [stepRoutine];

export const step = operation(
  stepInput,
  async (context, { input, position, ...entry }, options) => {
    const { database, payloads } = context;
    const owner = await ownerOf(context, entry, options);
    const sealed = {
      input: await payloads.seal(input, owner),
      position: await payloads.seal(position, owner),
    };
    const { transition, logged } = await database.call(
      stepRoutine,
      { ...entry, ...sealed },
      options,
    );

    // Compared here, because a codec may encode equal inputs differently.
    if (logged === undefined) return transition;
    if (canonicalJson(await payloads.open(logged, owner)) === canonicalJson(input))
      return transition;
    throw new MnemosyneException('InvalidState', `ordinal: ${entry.ordinal} holds another input`);
  },
);
