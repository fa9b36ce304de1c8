CREATE TABLE mnemosyne.executions (
  scope text COLLATE "C" NOT NULL,
  id uuid NOT NULL,
  reasonlet_id uuid,
  ended_at timestamp with time zone,
  agent_success boolean,
  duration_ms double precision,
  score double precision,
  source text NOT NULL,
  run_id text,
  subject_id text COLLATE "C",
  tags text[],
  utility double precision,
  correctness double precision,
  reusability double precision,
  comment text,
  key_digest text COLLATE "C",
  request_digest text,
  receipt jsonb,
  evaluator_success boolean,
  evaluator_score double precision,
  human_success boolean,
  effective_success boolean GENERATED ALWAYS AS (COALESCE(human_success, evaluator_success, agent_success)) STORED,
  run_number bigint,
  status mnemosyne.execution_status NOT NULL DEFAULT 'completed'::mnemosyne.execution_status,
  started_at timestamp with time zone NOT NULL,
  parent_execution_id uuid,
  resumable boolean NOT NULL DEFAULT false,
  has_leftovers boolean NOT NULL DEFAULT false,
  children_pruned boolean NOT NULL DEFAULT false,
  question text,
  metadata text,
  result text,
  failure text,
  record jsonb,
  holdout double precision,
  working_ms double precision,
  tokens integer,
  tool_calls smallint,
  tool_errors smallint,
  advice_given smallint,
  advice_followed smallint,
  draw_bucket smallint,
  withheld boolean,
  errored boolean,
  shown_lessons uuid[],
  model_calls integer,
  prefetched_calls smallint,
  held_calls smallint,
  CONSTRAINT executions_pkey PRIMARY KEY (scope, id),
  CONSTRAINT executions_scope_parent_execution_id_fkey FOREIGN KEY (scope, parent_execution_id) REFERENCES mnemosyne.executions(scope, id),
  CONSTRAINT executions_scope_reasonlet_id_fkey FOREIGN KEY (scope, reasonlet_id) REFERENCES mnemosyne.reasonlets(scope, id)
);

CREATE INDEX executions_active ON mnemosyne.executions USING btree (scope, reasonlet_id) WHERE (status = 'active'::mnemosyne.execution_status);
CREATE INDEX executions_by_age ON mnemosyne.executions USING btree (scope, started_at, id) WHERE isfinite(started_at);
CREATE UNIQUE INDEX executions_by_key ON mnemosyne.executions USING btree (key_digest, scope) WHERE (key_digest IS NOT NULL);
CREATE INDEX executions_by_parent ON mnemosyne.executions USING btree (parent_execution_id, scope, started_at, id) WHERE (parent_execution_id IS NOT NULL);
CREATE INDEX executions_by_reasonlet ON mnemosyne.executions USING btree (reasonlet_id, scope, ended_at, id) WHERE (reasonlet_id IS NOT NULL);
CREATE INDEX executions_by_subject ON mnemosyne.executions USING btree (subject_id, scope, reasonlet_id, run_number) WHERE (subject_id IS NOT NULL);
CREATE INDEX executions_drawn ON mnemosyne.executions USING btree (scope, date_bin('7 days'::interval, started_at, to_timestamp((345600)::double precision)), holdout, withheld, draw_bucket) INCLUDE (started_at, working_ms, tokens, model_calls, tool_calls, tool_errors, prefetched_calls, held_calls, advice_given, advice_followed, errored, effective_success, source) WHERE (holdout IS NOT NULL);
CREATE INDEX executions_finished ON mnemosyne.executions USING btree (scope, ended_at, id) WHERE (status <> 'active'::mnemosyne.execution_status);
CREATE INDEX executions_shown_lessons ON mnemosyne.executions USING btree (scope, ended_at) WHERE (shown_lessons IS NOT NULL);
CREATE INDEX executions_with_leftovers ON mnemosyne.executions USING btree (scope, ended_at, id) WHERE (has_leftovers AND (status <> 'active'::mnemosyne.execution_status));

ALTER TABLE mnemosyne.executions ALTER scope SET (n_distinct=1);
ALTER TABLE mnemosyne.executions ALTER reasonlet_id SET (n_distinct=-1);
ALTER TABLE mnemosyne.executions ALTER source SET STATISTICS 0;
ALTER TABLE mnemosyne.executions ALTER run_id SET STATISTICS 0;
ALTER TABLE mnemosyne.executions ALTER subject_id SET STATISTICS 0;
ALTER TABLE mnemosyne.executions ALTER tags SET STATISTICS 0;
ALTER TABLE mnemosyne.executions ALTER comment SET STATISTICS 0;
ALTER TABLE mnemosyne.executions ALTER parent_execution_id SET (n_distinct=-1);
ALTER TABLE mnemosyne.executions ALTER question SET STATISTICS 0;
ALTER TABLE mnemosyne.executions ALTER metadata SET STATISTICS 0;
ALTER TABLE mnemosyne.executions ALTER result SET STATISTICS 0;
ALTER TABLE mnemosyne.executions ALTER failure SET STATISTICS 0;
ALTER TABLE mnemosyne.executions ALTER record SET STATISTICS 0;
