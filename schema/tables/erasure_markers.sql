CREATE TABLE mnemosyne.erasure_markers (
  digest bytea NOT NULL,
  erased_at timestamp with time zone NOT NULL,
  expires_at timestamp with time zone,
  CONSTRAINT erasure_markers_pkey PRIMARY KEY (digest)
);

CREATE INDEX erasure_markers_by_expiry ON mnemosyne.erasure_markers USING btree (expires_at);
