CREATE TABLE mnemosyne.run_facts (
  scope text COLLATE "C" NOT NULL,
  execution_id uuid NOT NULL,
  ended_at timestamp with time zone NOT NULL,
  trusted boolean NOT NULL,
  facts jsonb NOT NULL,
  CONSTRAINT run_facts_pkey PRIMARY KEY (scope, execution_id),
  CONSTRAINT run_facts_scope_execution_id_fkey FOREIGN KEY (scope, execution_id) REFERENCES mnemosyne.executions(scope, id) ON DELETE CASCADE
);

ALTER TABLE mnemosyne.run_facts ALTER facts SET STATISTICS 0;
