CREATE TABLE mnemosyne.rules (
  scope text COLLATE "C" NOT NULL,
  id uuid NOT NULL,
  spec jsonb NOT NULL,
  origin text NOT NULL,
  status text NOT NULL,
  evidence jsonb,
  terms jsonb,
  created_at timestamp with time zone NOT NULL,
  learned_at timestamp with time zone,
  decided_at timestamp with time zone,
  applied text,
  CONSTRAINT rules_origin_check CHECK ((origin = ANY (ARRAY['learned'::text, 'person'::text]))),
  CONSTRAINT rules_pkey PRIMARY KEY (scope, id),
  CONSTRAINT rules_status_check CHECK ((status = ANY (ARRAY['active'::text, 'pending_review'::text, 'retired'::text])))
);

ALTER TABLE mnemosyne.rules ALTER spec SET STATISTICS 0;
ALTER TABLE mnemosyne.rules ALTER evidence SET STATISTICS 0;
ALTER TABLE mnemosyne.rules ALTER terms SET STATISTICS 0;
