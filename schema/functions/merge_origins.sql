CREATE OR REPLACE FUNCTION mnemosyne.merge_origins(_scope text, _item jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  held_id uuid := _item ->> 'id';
  ours jsonb;
  own_origin text;
  compared record;
BEGIN
  SELECT mnemosyne.all_runs_by_origin(runs_by_origin, origin, last_run_number), origin
  INTO ours, own_origin FROM mnemosyne.metrics
  WHERE (scope, reasonlet_id) = (_scope, held_id) FOR NO KEY UPDATE;
  compared := mnemosyne.compare_origins(ours - 'importing', coalesce((mnemosyne.to_metrics_row(_item)).runs_by_origin, '{}'));

  IF compared.only_theirs <> coalesce((ours -> 'importing')::bigint, 0)
     AND least(compared.only_ours, compared.only_theirs) > 0
     AND ((_item ->> 'pruned_runs')::bigint > 0 OR _item ? 'pruned_until') THEN
    RAISE EXCEPTION 'the procedure % has run both here and at the source, and a prune took runs that are needed to add up its counters: import into an empty scope', held_id USING ERRCODE = 'MN003';
  END IF;

  UPDATE mnemosyne.metrics
  SET runs_by_origin = compared.merged - own_origin,
      last_run_number = greatest(last_run_number, compared.merged_runs)
  WHERE (scope, reasonlet_id) = (_scope, held_id) AND ours <> coalesce(compared.merged, '{}');
END $$;
