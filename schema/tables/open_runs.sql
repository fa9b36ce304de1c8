CREATE TABLE mnemosyne.open_runs (
  scope text COLLATE "C" NOT NULL,
  execution_id uuid NOT NULL,
  saved_at timestamp with time zone NOT NULL,
  due_at timestamp with time zone,
  ending text,
  CONSTRAINT open_runs_pkey PRIMARY KEY (scope, execution_id),
  CONSTRAINT open_runs_scope_execution_id_fkey FOREIGN KEY (scope, execution_id) REFERENCES mnemosyne.executions(scope, id) ON DELETE CASCADE
) WITH (fillfactor=70);

CREATE INDEX open_runs_due ON mnemosyne.open_runs USING btree (due_at) WHERE (due_at IS NOT NULL);

ALTER TABLE mnemosyne.open_runs ALTER ending SET STATISTICS 0;
