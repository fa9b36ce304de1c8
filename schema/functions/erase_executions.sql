CREATE OR REPLACE FUNCTION mnemosyne.erase_executions(_scope text, _subject_id text, OUT erased bigint, OUT touched uuid[]) LANGUAGE plpgsql AS $$
DECLARE
  alike record;
  run mnemosyne.executions;
BEGIN
  erased := 0;
  run.scope := _scope;
  -- An agent's run, which has a record, is dated by its turns and may reuse its key.
  INSERT INTO mnemosyne.spent_keys (scope, key_digest)
  SELECT _scope, encode(mnemosyne.marker_digest('erased key', key_digest), 'hex') FROM mnemosyne.executions
  WHERE (subject_id, scope) = (_subject_id, _scope) AND key_digest IS NOT NULL AND record IS NULL
  ON CONFLICT DO NOTHING;

  PERFORM mnemosyne.detach_children(_scope COLLATE "C", VARIADIC ARRAY(
    SELECT id FROM mnemosyne.executions WHERE (subject_id, scope) = (_subject_id, _scope)));

  -- Runs that are among the recent verdicts are counted out singly, the rest together.
  FOR alike IN
    WITH gone AS (
      DELETE FROM mnemosyne.executions e WHERE (subject_id, scope) = (_subject_id, _scope)
      RETURNING reasonlet_id, run_number,
        CASE
          WHEN coalesce(e.human_success, e.evaluator_success) THEN 'S'
          WHEN NOT coalesce(e.human_success, e.evaluator_success) THEN 'F'
          WHEN e.agent_success THEN 's'
          WHEN NOT e.agent_success THEN 'f'
          ELSE '-'
        END AS letter
    ), numbered AS (
      SELECT reasonlet_id, letter, (
        SELECT gone.run_number FROM mnemosyne.metrics m
        WHERE (m.scope, m.reasonlet_id) = (_scope, gone.reasonlet_id)
          AND gone.run_number = ANY (m.recent_run_numbers)) AS run_number
      FROM gone
    )
    SELECT *, count(*) AS runs FROM numbered GROUP BY reasonlet_id, letter, run_number
  LOOP
    run.reasonlet_id := alike.reasonlet_id;
    run.run_number := alike.run_number;
    PERFORM mnemosyne.count_run(run, alike.letter, '-', alike.runs);
    erased := erased + alike.runs;
    touched := touched || alike.reasonlet_id;
  END LOOP;
END $$;
