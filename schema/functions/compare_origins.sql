CREATE OR REPLACE FUNCTION mnemosyne.compare_origins(_ours jsonb, _theirs jsonb, OUT only_ours numeric, OUT only_theirs numeric, OUT merged jsonb, OUT merged_runs numeric) LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  SELECT coalesce(sum(runs - theirs), 0), coalesce(sum(runs - ours), 0),
         jsonb_object_agg(origin, runs), coalesce(sum(runs), 0)
  INTO only_ours, only_theirs, merged, merged_runs
  FROM jsonb_object_keys(_ours || _theirs) origin,
       coalesce((_ours -> origin)::numeric, 0) ours,
       coalesce((_theirs -> origin)::numeric, 0) theirs,
       greatest(ours, theirs) runs;
END $$;
