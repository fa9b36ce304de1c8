import { RULE_SUBJECTS } from '../../model/rule.js';
import { sql } from '../connection/routine.js';
import { LOWEST_UUID, pruning } from '../retention/batches.js';
import { restsOnRuns } from './rows.js';

/**
 * Call it before the subject's runs go, which takes their facts. It takes the subject for one of
 * those behind every learned rule, and the next learning brings back what they had no part in.
 */
const eraseFromRules = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.erase_from_rules(_scope text, _subject_id text) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    accounted_for bigint := 0;
  BEGIN
    -- One with no runs may still be behind a rule that counts more subjects than a prune has left.
    IF NOT EXISTS (SELECT FROM mnemosyne.executions WHERE (subject_id, scope) = (_subject_id, _scope)) THEN
      SELECT count(DISTINCT e.subject_id) + count(*) FILTER (WHERE e.subject_id IS NULL) INTO accounted_for
      FROM mnemosyne.run_facts f, LATERAL (
        SELECT subject_id FROM mnemosyne.executions
        WHERE (scope, id) = (_scope, f.execution_id) OFFSET 0) e
      WHERE f.scope = _scope;
    END IF;
    DELETE FROM mnemosyne.rules r WHERE scope = _scope AND ${restsOnRuns('r')}
      AND (evidence ->> 'subjects')::integer BETWEEN accounted_for + 1 AND ${RULE_SUBJECTS};
    UPDATE mnemosyne.rules
    SET evidence = jsonb_set(evidence, '{subjects}', ((evidence ->> 'subjects')::integer - 1)::text::jsonb)
    WHERE scope = _scope AND decided_at IS NULL AND (evidence ->> 'subjects')::integer > accounted_for;
  END $$;`;

export const dueFacts = (f: string, cutoff: string) => sql`${f}.ended_at < ${cutoff}`;

/** The time of learning is cut to the day, since it is that of someone's run. */
export const dueRule = (r: string, cutoff: string) =>
  sql`${restsOnRuns(r)} AND ${r}.learned_at < date_trunc('day', ${cutoff}, 'UTC')`;

const pruneFacts = pruning({
  table: 'run_facts',
  row: 'r',
  key: [['execution_id', 'uuid', LOWEST_UUID]],
  due: dueFacts('r', '_cutoff'),
});

const pruneRules = pruning({
  table: 'rules',
  row: 'r',
  key: [['id', 'uuid', LOWEST_UUID]],
  due: dueRule('r', '_cutoff'),
});

export const routines = [eraseFromRules, pruneFacts, pruneRules];
