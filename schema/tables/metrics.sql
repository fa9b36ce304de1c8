CREATE TABLE mnemosyne.metrics (
  scope text COLLATE "C" NOT NULL,
  reasonlet_id uuid NOT NULL,
  runs bigint NOT NULL DEFAULT 0,
  successes bigint NOT NULL DEFAULT 0,
  last_executed_at timestamp with time zone,
  last_success_at timestamp with time zone,
  judged_runs bigint NOT NULL DEFAULT 0,
  judged_successes bigint NOT NULL DEFAULT 0,
  last_run_number bigint NOT NULL DEFAULT 0,
  recent_verdicts text NOT NULL DEFAULT ''::text,
  last_run_subject text COLLATE "C",
  last_success_subject text COLLATE "C",
  run_by_several boolean NOT NULL DEFAULT false,
  used_until timestamp with time zone,
  lineage_id uuid,
  recent_run_numbers bigint[] NOT NULL DEFAULT '{}'::bigint[],
  has_surplus_runs boolean NOT NULL DEFAULT false,
  success_doublings smallint GENERATED ALWAYS AS (floor((ln((GREATEST(successes, (1)::bigint))::double precision) / ln((2)::double precision)))) STORED,
  origin uuid NOT NULL DEFAULT gen_random_uuid(),
  runs_by_origin jsonb,
  CONSTRAINT judged_runs_within_runs CHECK (((judged_runs >= 0) AND (judged_runs <= runs))),
  CONSTRAINT judged_successes_within_judged_runs CHECK (((judged_successes >= 0) AND (judged_successes <= judged_runs))),
  CONSTRAINT judged_successes_within_successes CHECK ((judged_successes <= successes)),
  CONSTRAINT metrics_pkey PRIMARY KEY (scope, reasonlet_id),
  CONSTRAINT metrics_scope_reasonlet_id_fkey FOREIGN KEY (scope, reasonlet_id) REFERENCES mnemosyne.reasonlets(scope, id) ON DELETE CASCADE,
  CONSTRAINT unjudged_successes_within_unjudged_runs CHECK (((successes - judged_successes) <= (runs - judged_runs)))
) WITH (fillfactor=80);

CREATE INDEX metrics_by_successes ON mnemosyne.metrics USING btree (lineage_id, scope, success_doublings) WHERE (success_doublings > 0);

ALTER TABLE mnemosyne.metrics ALTER last_run_subject SET STATISTICS 0;
ALTER TABLE mnemosyne.metrics ALTER last_success_subject SET STATISTICS 0;
