CREATE OR REPLACE FUNCTION mnemosyne.pruned_until(_scope text, _item jsonb) RETURNS timestamptz LANGUAGE plpgsql AS $$
DECLARE
  held_id uuid := _item ->> 'id';
  m mnemosyne.metrics;
  stored record;
  compared record;
BEGIN
  SELECT * INTO m FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, held_id);
  SELECT count(*) AS runs, min(ended_at) AS oldest INTO stored FROM mnemosyne.executions
  WHERE (reasonlet_id, scope) = (held_id, _scope) AND effective_success IS NOT NULL;
  IF m.runs <= stored.runs THEN
    RETURN NULL;
  END IF;
  compared := mnemosyne.compare_origins(
    mnemosyne.all_runs_by_origin(m.runs_by_origin, m.origin, m.last_run_number), coalesce((mnemosyne.to_metrics_row(_item)).runs_by_origin, '{}'));
  RETURN coalesce(
    CASE WHEN least(compared.only_ours, compared.only_theirs) > 0 THEN stored.oldest END,
    m.last_executed_at);
END $$;
