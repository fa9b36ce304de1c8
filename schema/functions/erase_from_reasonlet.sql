CREATE OR REPLACE FUNCTION mnemosyne.erase_from_reasonlet(_scope text, _id uuid, _subject_id text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  r mnemosyne.reasonlets;
  m mnemosyne.metrics;
  is_theirs boolean;
BEGIN
  SELECT * INTO r FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id) FOR UPDATE;
  SELECT * INTO m FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, _id);

  -- An impersonal graph is theirs if nobody else has a part in it.
  is_theirs := CASE WHEN NOT r.impersonal THEN r.subject_id = _subject_id
    ELSE NOT r.authored AND r.status <> 'retired'
      AND (m.runs = 0 OR (NOT m.run_by_several AND m.last_run_subject = _subject_id))
      AND NOT EXISTS (SELECT FROM mnemosyne.executions WHERE (reasonlet_id, scope) = (_id, _scope))
      AND NOT EXISTS (SELECT FROM mnemosyne.cues WHERE (scope, reasonlet_id) = (_scope, _id))
    END;

  IF is_theirs IS NOT TRUE THEN
    PERFORM mnemosyne.scrub_reasonlet(m, _subject_id);
    RETURN 0;
  ELSIF r.status = 'retired' THEN
    -- The graph's hash stays, so that the next capture of it finds this tombstone.
    UPDATE mnemosyne.reasonlets
    SET graph = '{"nodes":[{"id":"erased","type":"erased"}],"edges":[]}', name = 'Erased', tools = '{}',
        recent_steps = NULL, run_id = NULL, tags = NULL, impersonal = true
    WHERE (scope, id) = (_scope, _id);
    PERFORM mnemosyne.scrub_reasonlet(m, _subject_id);
  ELSE
    PERFORM mnemosyne.pass_to_successor(r, true);
    UPDATE mnemosyne.executions SET reasonlet_id = NULL, run_number = NULL
    WHERE (reasonlet_id, scope) = (_id, _scope);
    UPDATE mnemosyne.reasonlets SET parent_id = NULL WHERE (parent_id, scope) = (_id, _scope);
    DELETE FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id);
  END IF;
  RETURN 1;
END $$;
