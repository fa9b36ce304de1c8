CREATE TABLE mnemosyne.cue_sketches (
  scope text COLLATE "C" NOT NULL,
  reasonlet_id uuid NOT NULL,
  cue_id bigint NOT NULL,
  generation integer NOT NULL,
  tier mnemosyne.search_tier NOT NULL,
  sketch bit(1024) NOT NULL,
  intent text COLLATE "C",
  dormant boolean NOT NULL DEFAULT false,
  CONSTRAINT cue_sketches_pkey PRIMARY KEY (scope, generation, cue_id) INCLUDE (reasonlet_id, tier, sketch, intent),
  CONSTRAINT cue_sketches_scope_reasonlet_id_generation_cue_id_fkey FOREIGN KEY (scope, reasonlet_id, generation, cue_id) REFERENCES mnemosyne.cue_vectors(scope, reasonlet_id, generation, cue_id) ON DELETE CASCADE
) WITH (autovacuum_vacuum_insert_scale_factor=0.02, autovacuum_vacuum_scale_factor=0.05);

CREATE INDEX cue_sketches_hnsw ON mnemosyne.cue_sketches USING hnsw (sketch bit_hamming_ops) WITH (m='16', ef_construction='64') WHERE (tier = 'indexed'::mnemosyne.search_tier);
CREATE INDEX cue_sketches_recallable ON mnemosyne.cue_sketches USING btree (scope, generation, tier, sketch) INCLUDE (reasonlet_id, cue_id, intent) WHERE ((tier <> 'hidden'::mnemosyne.search_tier) AND (NOT dormant));
CREATE INDEX cue_sketches_sample ON mnemosyne.cue_sketches USING btree (scope, generation, intent) INCLUDE (tier, sketch) WHERE ((hashint8(cue_id) & 255) = 0);
CREATE INDEX cue_sketches_scanned ON mnemosyne.cue_sketches USING btree (scope, generation, intent) WHERE (tier = 'scanned'::mnemosyne.search_tier);

ALTER TABLE mnemosyne.cue_sketches ALTER sketch SET STATISTICS 0;
ALTER TABLE mnemosyne.cue_sketches ALTER intent SET STATISTICS 0;
