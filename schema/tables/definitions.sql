CREATE TABLE mnemosyne.definitions (
  scope text COLLATE "C" NOT NULL,
  key text COLLATE "C" NOT NULL,
  reasonlet_id uuid NOT NULL,
  digest text NOT NULL,
  decided_at timestamp with time zone NOT NULL,
  instructions text,
  applied text,
  edited boolean,
  revisions jsonb,
  CONSTRAINT definitions_pkey PRIMARY KEY (scope, key),
  CONSTRAINT definitions_scope_reasonlet_id_fkey FOREIGN KEY (scope, reasonlet_id) REFERENCES mnemosyne.reasonlets(scope, id) ON DELETE CASCADE
);

CREATE INDEX definitions_by_reasonlet ON mnemosyne.definitions USING btree (reasonlet_id, scope);

ALTER TABLE mnemosyne.definitions ALTER instructions SET STATISTICS 0;
ALTER TABLE mnemosyne.definitions ALTER revisions SET STATISTICS 0;
