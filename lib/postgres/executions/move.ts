import { moveInput } from '../../store/executions.schemas.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { EXECUTION_REF, ownerOf } from './read.js';
import { changed, transitionResult, unchanged } from './transition.js';
import { PASSED_SCOPE } from '../shared/in-scope.js';

const moveRoutine = new Routine({
  name: 'move_execution',
  parameters: { ...EXECUTION_REF, reasonletId: 'uuid', position: 'text' },
  returns: transitionResult,
  access: 'write',
  declare: sql`
    run mnemosyne.executions;
    moved timestamptz;`,
  body: sql`
    run := mnemosyne.lock_execution(_scope, _execution_id);
    IF run.status <> 'active' THEN
      ${raise('InvalidState', 'the run is %, and cannot be moved', 'run.status')};
    ELSIF mnemosyne.hold_unretired(${PASSED_SCOPE}, _reasonlet_id) IS DISTINCT FROM (
      SELECT lineage_id FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, run.reasonlet_id)
    ) THEN
      ${raise('InvalidState', "reasonletId: is not in the lineage of the run's procedure")};
    ELSIF run.reasonlet_id = _reasonlet_id THEN
      RETURN ${unchanged('run.status')};
    END IF;

    UPDATE mnemosyne.executions SET reasonlet_id = _reasonlet_id
    WHERE (scope, id) = (_scope, _execution_id);
    moved := clock_timestamp();
    UPDATE mnemosyne.positions
    SET position = coalesce(_position, position), updated_at = moved
    WHERE (scope, execution_id) = (_scope, _execution_id);
    RETURN ${changed('run.status')};`,
});

export const routines = [moveRoutine];

export const moveTo = operation(moveInput, async (context, move, options) => {
  const position = await context.payloads.seal(
    move.position,
    await ownerOf(context, move, options),
  );
  return context.database.call(moveRoutine, { ...move, position }, options);
});
