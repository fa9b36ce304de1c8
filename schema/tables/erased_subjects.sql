CREATE TABLE mnemosyne.erased_subjects (
  scope text COLLATE "C" NOT NULL,
  key text COLLATE "C" NOT NULL,
  digest bytea NOT NULL,
  erased_at timestamp with time zone NOT NULL,
  CONSTRAINT erased_subjects_pkey PRIMARY KEY (scope, key, digest)
);

ALTER TABLE mnemosyne.erased_subjects ALTER scope SET (n_distinct=1);
ALTER TABLE mnemosyne.erased_subjects ALTER key SET STATISTICS 0;
ALTER TABLE mnemosyne.erased_subjects ALTER digest SET STATISTICS 0;
