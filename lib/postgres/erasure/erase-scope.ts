import { scopeRef } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { calling, operation } from '../operation.js';
import { eraseReport } from './isolation.js';

/** The time is by the clock that dates the scope's captures, which on Citus is its worker's. */
const emptied = result.row({ report: eraseReport, at: result.text });

const emptyScopeRoutine = new Routine({
  name: 'empty_scope',
  parameters: { scope: 'text' },
  returns: emptied,
  access: 'erase',
  slow: true,
  declare: sql`
    reasonlets bigint;
    executions bigint;`,
  body: sql`
    PERFORM mnemosyne.require_read_committed();
    -- Row-level security would let the deletes find nothing, but it refuses this trial insert.
    PERFORM mnemosyne.fail_on_hidden_marker(_scope, '');
    DELETE FROM mnemosyne.executions WHERE scope = _scope;
    GET DIAGNOSTICS executions = ROW_COUNT;
    DELETE FROM mnemosyne.reasonlets WHERE scope = _scope;
    GET DIAGNOSTICS reasonlets = ROW_COUNT;
    DELETE FROM mnemosyne.spent_keys WHERE scope = _scope;
    DELETE FROM mnemosyne.lessons WHERE scope = _scope;
    DELETE FROM mnemosyne.lesson_reports WHERE scope = _scope;
    DELETE FROM mnemosyne.rules WHERE scope = _scope;
    DELETE FROM mnemosyne.hash_keys WHERE scope = _scope;
    DELETE FROM mnemosyne.erased_subjects WHERE scope = _scope;
    RETURN ${emptied.of({
      report: eraseReport.of({ reasonlets: 'reasonlets', executions: 'executions' }),
      at: 'clock_timestamp()',
    })};`,
});

/** The scope's marker is in a table that all scopes share, so only the emptying is delegated. */
const eraseScopeRoutine = new Routine({
  name: 'erase_scope',
  parameters: { scope: 'text' },
  returns: eraseReport,
  access: 'erase',
  slow: true,
  beyondScope: true,
  declare: sql`emptied json;`,
  body: sql`
    ${emptyScopeRoutine.callInto('emptied')}
    PERFORM mnemosyne.mark_scope_erased(_scope, (emptied ->> 1)::timestamptz);
    RETURN emptied -> 0;`,
});

export const routines = [emptyScopeRoutine, eraseScopeRoutine];

export const eraseScope = operation(scopeRef, calling(eraseScopeRoutine));
