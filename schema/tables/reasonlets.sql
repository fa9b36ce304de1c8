CREATE TABLE mnemosyne.reasonlets (
  scope text COLLATE "C" NOT NULL,
  id uuid NOT NULL,
  lineage_id uuid,
  parent_id uuid,
  version integer NOT NULL,
  status mnemosyne.reasonlet_status NOT NULL,
  created_at timestamp with time zone NOT NULL,
  authored boolean NOT NULL,
  impersonal boolean NOT NULL,
  name text NOT NULL,
  intent text COLLATE "C",
  graph json NOT NULL,
  graph_digest text COLLATE "C",
  tools text[] NOT NULL,
  source text,
  run_id text,
  subject_id text COLLATE "C",
  tags text[],
  definition_key text COLLATE "C",
  renamed_at timestamp with time zone,
  recent_steps jsonb,
  inherited boolean,
  CONSTRAINT reasonlets_graph_digest_check CHECK ((graph_digest IS NOT NULL)),
  CONSTRAINT reasonlets_lineage_id_check CHECK ((lineage_id IS NOT NULL)),
  CONSTRAINT reasonlets_pkey PRIMARY KEY (scope, id),
  CONSTRAINT reasonlets_scope_parent_id_fkey FOREIGN KEY (scope, parent_id) REFERENCES mnemosyne.reasonlets(scope, id)
);

CREATE INDEX reasonlets_by_age ON mnemosyne.reasonlets USING btree (scope, created_at, id) WHERE isfinite(created_at);
CREATE UNIQUE INDEX reasonlets_by_graph ON mnemosyne.reasonlets USING btree (graph_digest, scope, definition_key) NULLS NOT DISTINCT WHERE (graph_digest IS NOT NULL);
CREATE UNIQUE INDEX reasonlets_by_lineage ON mnemosyne.reasonlets USING btree (lineage_id, scope, version) WHERE (lineage_id IS NOT NULL);
CREATE INDEX reasonlets_by_parent ON mnemosyne.reasonlets USING btree (parent_id, scope) WHERE (parent_id IS NOT NULL);
CREATE INDEX reasonlets_by_subject ON mnemosyne.reasonlets USING btree (subject_id, scope) WHERE (subject_id IS NOT NULL);
CREATE INDEX reasonlets_inherited ON mnemosyne.reasonlets USING btree (definition_key, scope, version) WHERE inherited;
CREATE INDEX reasonlets_learned_by_name ON mnemosyne.reasonlets USING btree (name, scope) WHERE (impersonal AND (NOT authored));
CREATE INDEX reasonlets_out_of_use ON mnemosyne.reasonlets USING btree (scope, status, created_at, id) WHERE (status <> 'active'::mnemosyne.reasonlet_status);

ALTER TABLE mnemosyne.reasonlets ALTER scope SET (n_distinct=1);
ALTER TABLE mnemosyne.reasonlets ALTER lineage_id SET (n_distinct=-1);
ALTER TABLE mnemosyne.reasonlets ALTER parent_id SET (n_distinct=-1);
ALTER TABLE mnemosyne.reasonlets ALTER name SET STATISTICS 0;
ALTER TABLE mnemosyne.reasonlets ALTER intent SET STATISTICS 0;
ALTER TABLE mnemosyne.reasonlets ALTER tools SET STATISTICS 0;
ALTER TABLE mnemosyne.reasonlets ALTER source SET STATISTICS 0;
ALTER TABLE mnemosyne.reasonlets ALTER run_id SET STATISTICS 0;
ALTER TABLE mnemosyne.reasonlets ALTER subject_id SET STATISTICS 0;
ALTER TABLE mnemosyne.reasonlets ALTER tags SET STATISTICS 0;
