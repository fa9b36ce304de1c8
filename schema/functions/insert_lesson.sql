CREATE OR REPLACE FUNCTION mnemosyne.insert_lesson(_lesson mnemosyne.lessons) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  _lesson.id := coalesce(_lesson.id, gen_random_uuid());
  _lesson.created_at := coalesce(_lesson.created_at, clock_timestamp());
  _lesson.good_calls := coalesce(_lesson.good_calls, 0);
  INSERT INTO mnemosyne.lessons (scope, encoded_digest, terms, id, digest, origin, status, created_at, decided_at, applied, tool, reasonlet_id, lineage_id, subject_id, text, next_step, good_calls)
  VALUES (_lesson.scope, _lesson.encoded_digest, _lesson.terms, _lesson.id, _lesson.digest, _lesson.origin, _lesson.status, _lesson.created_at, _lesson.decided_at, _lesson.applied, _lesson.tool, _lesson.reasonlet_id, _lesson.lineage_id, _lesson.subject_id, _lesson.text, _lesson.next_step, _lesson.good_calls)
  ON CONFLICT DO NOTHING;
  RETURN FOUND;
END $$;
