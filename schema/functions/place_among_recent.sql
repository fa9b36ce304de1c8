CREATE OR REPLACE FUNCTION mnemosyne.place_among_recent(_run mnemosyne.executions, _recent bigint[]) RETURNS integer LANGUAGE plpgsql SET enable_sort = off AS $$
BEGIN
  -- The nearest earlier runs may be a subject's surplus ones, which have no place.
  RETURN coalesce(min(array_position(_recent, run_number)), cardinality(_recent) + 1) FROM (
    SELECT run_number FROM mnemosyne.executions
    WHERE (reasonlet_id, scope) = (_run.reasonlet_id, _run.scope) AND ended_at <= _run.ended_at
    ORDER BY ended_at DESC, id DESC LIMIT 100) earlier;
END $$;
