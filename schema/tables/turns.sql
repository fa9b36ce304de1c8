CREATE TABLE mnemosyne.turns (
  scope text COLLATE "C" NOT NULL,
  execution_id uuid NOT NULL,
  id text COLLATE "C" NOT NULL,
  ordinal integer NOT NULL,
  runs_until timestamp with time zone,
  content text NOT NULL,
  CONSTRAINT turns_pkey PRIMARY KEY (scope, execution_id, id),
  CONSTRAINT turns_scope_execution_id_fkey FOREIGN KEY (scope, execution_id) REFERENCES mnemosyne.open_runs(scope, execution_id) ON DELETE CASCADE
) WITH (fillfactor=70);

ALTER TABLE mnemosyne.turns ALTER content SET STATISTICS 0;
