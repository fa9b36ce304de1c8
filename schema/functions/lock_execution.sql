CREATE OR REPLACE FUNCTION mnemosyne.lock_execution(_scope text, _id uuid) RETURNS mnemosyne.executions LANGUAGE plpgsql AS $$
DECLARE
  run mnemosyne.executions;
BEGIN
  SELECT scope, id, reasonlet_id, status, ended_at, run_number, subject_id,
         agent_success, evaluator_success, human_success, has_leftovers, children_pruned
  INTO run.scope, run.id, run.reasonlet_id, run.status, run.ended_at, run.run_number,
       run.subject_id, run.agent_success, run.evaluator_success, run.human_success,
       run.has_leftovers, run.children_pruned
  FROM mnemosyne.executions WHERE (scope, id) = (_scope, _id) FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'executionId: no such run in this scope' USING ERRCODE = 'MN002';
  END IF;
  RETURN run;
END $$;
