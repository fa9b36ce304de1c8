CREATE OR REPLACE FUNCTION mnemosyne.impact(_version integer, _dimensions integer, _model text, _scope text, _since timestamptz, _until timestamptz, _source text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
BEGIN
  RETURN (
    WITH weekly AS (
      SELECT date_bin('7 days', started_at, to_timestamp(345600)) AS week, holdout, withheld, draw_bucket,
             coalesce(count(*), 0)::float8 AS runs, coalesce(count(*) FILTER (WHERE errored AND effective_success IS NULL), 0)::float8 AS errored, coalesce(sum(advice_given), 0)::float8 AS advice_given, coalesce(sum(advice_followed), 0)::float8 AS advice_followed, coalesce(count(effective_success::integer) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS success_rate_n, coalesce(sum(effective_success::integer) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS success_rate_y, coalesce(count(model_calls) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS model_calls_n, coalesce(sum(model_calls) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS model_calls_y, coalesce(count(tool_calls) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS tool_calls_n, coalesce(sum(tool_calls) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS tool_calls_y, coalesce(count(prefetched_calls) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS prefetched_calls_n, coalesce(sum(prefetched_calls) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS prefetched_calls_y, coalesce(count(held_calls) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS held_calls_n, coalesce(sum(held_calls) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS held_calls_y, coalesce(count(tool_errors) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS tool_errors_n, coalesce(sum(tool_errors) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS tool_errors_y, coalesce(count(tokens) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS tokens_n, coalesce(sum(tokens) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS tokens_y, coalesce(count(working_ms) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS duration_ms_n, coalesce(sum(working_ms) FILTER (WHERE effective_success IS NOT NULL), 0)::float8 AS duration_ms_y
      FROM mnemosyne.executions
      WHERE holdout IS NOT NULL
        AND (_scope IS NULL OR scope = _scope) AND (_source IS NULL OR source = _source)
        AND (_since IS NULL OR (date_bin('7 days', started_at, to_timestamp(345600)) >= date_bin('7 days', _since, to_timestamp(345600)) AND started_at >= _since))
        AND (_until IS NULL OR (date_bin('7 days', started_at, to_timestamp(345600)) < _until AND started_at < _until))
      GROUP BY 1, 2, 3, 4
    ), buckets AS (
      SELECT * FROM weekly
      UNION ALL
      SELECT NULL, holdout, withheld, draw_bucket,
             sum(runs), sum(errored), sum(advice_given), sum(advice_followed), sum(success_rate_n), sum(success_rate_y), sum(model_calls_n), sum(model_calls_y), sum(tool_calls_n), sum(tool_calls_y), sum(prefetched_calls_n), sum(prefetched_calls_y), sum(held_calls_n), sum(held_calls_y), sum(tool_errors_n), sum(tool_errors_y), sum(tokens_n), sum(tokens_y), sum(duration_ms_n), sum(duration_ms_y)
      FROM weekly GROUP BY holdout, withheld, draw_bucket
    )
    SELECT array_to_json(ARRAY(
      SELECT json_build_array(date_part('epoch', week) * 1000, CASE WHEN withheld THEN 'without' ELSE 'withMemory' END, holdout, sum(runs), sum(errored), sum(advice_given), sum(advice_followed), json_build_array(sum(runs), sum(success_rate_y), sum(runs * runs), sum(runs * success_rate_y), sum(success_rate_y * success_rate_y)), json_build_array(sum(runs), sum((success_rate_y + runs - success_rate_n)), sum(runs * runs), sum(runs * (success_rate_y + runs - success_rate_n)), sum((success_rate_y + runs - success_rate_n) * (success_rate_y + runs - success_rate_n))), json_build_array(sum(success_rate_n), sum(success_rate_y), sum(success_rate_n * success_rate_n), sum(success_rate_n * success_rate_y), sum(success_rate_y * success_rate_y)), json_build_array(sum(model_calls_n), sum(model_calls_y), sum(model_calls_n * model_calls_n), sum(model_calls_n * model_calls_y), sum(model_calls_y * model_calls_y)), json_build_array(sum(tool_calls_n), sum(tool_calls_y), sum(tool_calls_n * tool_calls_n), sum(tool_calls_n * tool_calls_y), sum(tool_calls_y * tool_calls_y)), json_build_array(sum(prefetched_calls_n), sum(prefetched_calls_y), sum(prefetched_calls_n * prefetched_calls_n), sum(prefetched_calls_n * prefetched_calls_y), sum(prefetched_calls_y * prefetched_calls_y)), json_build_array(sum(held_calls_n), sum(held_calls_y), sum(held_calls_n * held_calls_n), sum(held_calls_n * held_calls_y), sum(held_calls_y * held_calls_y)), json_build_array(sum(tool_errors_n), sum(tool_errors_y), sum(tool_errors_n * tool_errors_n), sum(tool_errors_n * tool_errors_y), sum(tool_errors_y * tool_errors_y)), json_build_array(sum(tokens_n), sum(tokens_y), sum(tokens_n * tokens_n), sum(tokens_n * tokens_y), sum(tokens_y * tokens_y)), json_build_array(sum(duration_ms_n), sum(duration_ms_y), sum(duration_ms_n * duration_ms_n), sum(duration_ms_n * duration_ms_y), sum(duration_ms_y * duration_ms_y)))
      FROM buckets GROUP BY week, holdout, withheld)));
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_custom_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off
SET enable_sort = off
SET work_mem = '64MB';
