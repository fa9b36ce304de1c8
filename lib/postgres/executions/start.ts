import { startInput } from '../../store/executions.schemas.js';
import * as result from '../connection/result.js';
import { raise, Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { KEY_SPENT, KEY_TAKEN, keyColumns } from '../reasonlets/one-shot-runs.js';
import { isSpent } from '../shared/execution-rows.js';
import { provenanceColumns } from '../shared/reasonlet-rows.js';

/** Holds a Reasonlet that an execution is about to depend on, so that `retire` sees that. */
const holdUnretired = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.hold_unretired(_scope text, _reasonlet_id uuid)
  RETURNS uuid LANGUAGE plpgsql STRICT AS $$
  DECLARE
    reasonlet record := mnemosyne.hold_reasonlet(_scope, _reasonlet_id, 'reasonletId');
  BEGIN
    IF reasonlet.status = 'retired' THEN
      ${raise('InvalidState', 'the procedure is retired')};
    END IF;
    RETURN reasonlet.lineage_id;
  END $$;`;

const startRoutine = new Routine({
  name: 'start_execution',
  parameters: { scope: 'text', run: 'jsonb', position: 'text' },
  returns: result.text,
  access: 'write',
  dated: true,
  declare: sql`
    run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _run);
    earlier record;`,
  body: sql`
    PERFORM mnemosyne.refuse_if_erased(_scope, run.subject_id, _began_at, run.key_digest);

    -- Goes round again when a concurrent start took the key.
    LOOP
      SELECT id, request_digest INTO earlier FROM mnemosyne.executions
      WHERE (key_digest, scope) = (run.key_digest, _scope);
      IF earlier.request_digest <> run.request_digest THEN
        ${raise('InvalidState', KEY_TAKEN)};
      ELSIF FOUND THEN
        RETURN to_json(earlier.id);
      ELSIF ${isSpent('_scope', 'run.key_digest')} THEN
        ${raise('InvalidState', KEY_SPENT)};
      END IF;

      run.started_at := clock_timestamp();
      IF run.parent_execution_id IS NOT NULL THEN
        -- Exports rely on a parent starting first, even if the clock was set back.
        SELECT greatest(run.started_at, started_at + interval '1 microsecond') INTO run.started_at
        FROM mnemosyne.executions WHERE (scope, id) = (_scope, run.parent_execution_id)
        FOR KEY SHARE;
        IF NOT FOUND THEN
          ${raise('NotFound', 'parentExecutionId: no such run in this scope')};
        END IF;
      END IF;
      PERFORM mnemosyne.hold_unretired(_scope, run.reasonlet_id);

      run.id := gen_random_uuid();
      EXIT WHEN mnemosyne.insert_executions(run) = 1;
    END LOOP;

    INSERT INTO mnemosyne.positions (scope, execution_id, next_ordinal, updated_at, position)
    VALUES (_scope, run.id, 0, run.started_at, _position);
    RETURN to_json(run.id);`,
});

export const routines = [holdUnretired, startRoutine];

export const start = operation(
  startInput,
  async ({ database, payloads, pipeline }, input, options) => {
    const { scope, reasonletId, provenance, metadata } = input;
    const question =
      input.question &&
      (await pipeline.admit({ scope, reasonletId, provenance, question: input.question }, options))
        .question;
    const owner = { scope, subjectId: provenance.subjectId };
    const run = {
      scope,
      reasonlet_id: reasonletId,
      parent_execution_id: input.parentExecutionId,
      status: 'active',
      resumable: true,
      has_leftovers: true,
      question: await payloads.seal(question, owner),
      metadata: JSON.stringify(metadata),
      ...provenanceColumns(provenance),
      // A later turn brings another question and position. Only another person is another request.
      ...keyColumns(input.idempotencyKey, ['start', provenance.subjectId]),
    };
    const position = await payloads.seal(input.position, owner);
    const args = { scope, run, position };
    return { executionId: await database.call(startRoutine, args, options) };
  },
);
