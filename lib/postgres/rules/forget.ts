import { RULE_SUBJECTS } from '../../model/rule.js';
import { sql } from '../connection/routine.js';
import { LOWEST_UUID, nextBatch } from '../retention/batches.js';

/**
 * Call it before the subject's runs go, which takes their facts. It takes the subject for one of
 * those behind every learned rule, and the next learning brings back what they had no part in.
 */
const eraseFromRules = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.erase_from_rules(_scope text, _subject_id text) RETURNS void
  LANGUAGE plpgsql AS $$
  BEGIN
    IF EXISTS (SELECT FROM mnemosyne.executions WHERE (subject_id, scope) = (_subject_id, _scope)) THEN
      DELETE FROM mnemosyne.rules WHERE scope = _scope AND decided_at IS NULL
        AND (evidence ->> 'subjects')::integer <= ${RULE_SUBJECTS};
      UPDATE mnemosyne.rules
      SET evidence = jsonb_set(evidence, '{subjects}', to_jsonb((evidence ->> 'subjects')::integer - 1))
      WHERE scope = _scope AND decided_at IS NULL;
    END IF;
  END $$;`;

/** A function that deletes a batch of the rows of `table` that are `due`. */
const pruning = (table: string, key: string, due: string) => sql`
  CREATE OR REPLACE FUNCTION mnemosyne.prune_${table}(
    _scope text, _cutoff timestamptz, _size integer, INOUT resume_after jsonb, OUT taken integer
  ) LANGUAGE plpgsql AS $$
  DECLARE
    locked tid[];
  BEGIN
    SELECT ctids, rows, last_key INTO locked, taken, resume_after
    FROM ${nextBatch(
      {
        table,
        row: 'r',
        key: [[key, 'uuid', LOWEST_UUID]],
        scope: '_scope',
        after: 'resume_after',
      },
      '_size',
      due,
    )} batch;
    DELETE FROM mnemosyne.${table} WHERE ctid = ANY (locked);
  END $$;`;

export const routines = [
  eraseFromRules,
  pruning('run_facts', 'execution_id', sql`r.ended_at < _cutoff`),
  // The time of learning is cut to the day, since it is that of someone's run.
  pruning(
    'rules',
    'id',
    sql`r.decided_at IS NULL AND r.learned_at < date_trunc('day', _cutoff, 'UTC')`,
  ),
];
