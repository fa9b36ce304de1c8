CREATE TABLE mnemosyne.cue_vectors (
  scope text COLLATE "C" NOT NULL,
  reasonlet_id uuid NOT NULL,
  cue_id bigint NOT NULL,
  generation integer NOT NULL,
  intent text COLLATE "C",
  embedding vector NOT NULL,
  CONSTRAINT cue_vectors_pkey PRIMARY KEY (scope, reasonlet_id, generation, cue_id),
  CONSTRAINT cue_vectors_scope_reasonlet_id_cue_id_fkey FOREIGN KEY (scope, reasonlet_id, cue_id) REFERENCES mnemosyne.cues(scope, reasonlet_id, id) ON DELETE CASCADE
) WITH (toast_tuple_target=8160);

ALTER TABLE mnemosyne.cue_vectors ALTER intent SET STATISTICS 0;
ALTER TABLE mnemosyne.cue_vectors ALTER embedding SET STATISTICS 0;
