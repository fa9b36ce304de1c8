CREATE TABLE mnemosyne.lesson_reports (
  scope text COLLATE "C" NOT NULL,
  digest text COLLATE "C" NOT NULL,
  subject_id text COLLATE "C" NOT NULL,
  encoded_digest text,
  seen_at timestamp with time zone NOT NULL,
  trusted boolean NOT NULL,
  execution_id uuid NOT NULL,
  succeeded boolean NOT NULL,
  next_step jsonb,
  arguments_bucket smallint,
  met_at jsonb,
  CONSTRAINT lesson_reports_pkey PRIMARY KEY (scope, digest, subject_id)
);

CREATE INDEX lesson_reports_by_subject ON mnemosyne.lesson_reports USING btree (subject_id, scope, digest) WHERE (subject_id IS NOT NULL);
CREATE INDEX lesson_reports_by_time ON mnemosyne.lesson_reports USING btree (digest, scope, seen_at) WHERE isfinite(seen_at);

ALTER TABLE mnemosyne.lesson_reports ALTER scope SET (n_distinct=1);
ALTER TABLE mnemosyne.lesson_reports ALTER digest SET STATISTICS 0;
ALTER TABLE mnemosyne.lesson_reports ALTER subject_id SET STATISTICS 0;
ALTER TABLE mnemosyne.lesson_reports ALTER encoded_digest SET STATISTICS 0;
ALTER TABLE mnemosyne.lesson_reports ALTER next_step SET STATISTICS 0;
ALTER TABLE mnemosyne.lesson_reports ALTER arguments_bucket SET STATISTICS 0;
ALTER TABLE mnemosyne.lesson_reports ALTER met_at SET STATISTICS 0;
