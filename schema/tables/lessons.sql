CREATE TABLE mnemosyne.lessons (
  scope text COLLATE "C" NOT NULL,
  id uuid NOT NULL,
  digest text COLLATE "C",
  encoded_digest text,
  origin text NOT NULL,
  status text NOT NULL,
  created_at timestamp with time zone NOT NULL,
  decided_at timestamp with time zone,
  tool text COLLATE "C",
  reasonlet_id uuid,
  lineage_id uuid,
  subject_id text COLLATE "C",
  text text,
  terms integer[],
  subjects integer NOT NULL DEFAULT 0,
  last_seen_on timestamp with time zone,
  next_step jsonb,
  usual_points jsonb,
  good_calls integer NOT NULL DEFAULT 0,
  applied text,
  CONSTRAINT lessons_digest_check CHECK ((digest IS NOT NULL)),
  CONSTRAINT lessons_origin_check CHECK ((origin = ANY (ARRAY['error'::text, 'evaluator'::text, 'person'::text]))),
  CONSTRAINT lessons_pkey PRIMARY KEY (scope, id),
  CONSTRAINT lessons_status_check CHECK ((status = ANY (ARRAY['active'::text, 'pending_review'::text, 'retired'::text])))
) WITH (fillfactor=80);

CREATE UNIQUE INDEX lessons_by_digest ON mnemosyne.lessons USING btree (digest, scope) WHERE (digest IS NOT NULL);

ALTER TABLE mnemosyne.lessons ALTER scope SET (n_distinct=1);
ALTER TABLE mnemosyne.lessons ALTER digest SET STATISTICS 0;
ALTER TABLE mnemosyne.lessons ALTER encoded_digest SET STATISTICS 0;
ALTER TABLE mnemosyne.lessons ALTER tool SET STATISTICS 0;
ALTER TABLE mnemosyne.lessons ALTER subject_id SET STATISTICS 0;
ALTER TABLE mnemosyne.lessons ALTER text SET STATISTICS 0;
ALTER TABLE mnemosyne.lessons ALTER terms SET STATISTICS 0;
ALTER TABLE mnemosyne.lessons ALTER next_step SET STATISTICS 0;
ALTER TABLE mnemosyne.lessons ALTER usual_points SET STATISTICS 0;
