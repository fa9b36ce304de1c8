CREATE OR REPLACE FUNCTION mnemosyne.fence_reviews(_scope text, _reasonlet_id uuid) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM mnemosyne.reasonlets
  WHERE (scope, id) = (_scope, _reasonlet_id) AND (authored OR status = 'pending_review')
    AND xmin <> pg_current_xact_id()::xid;
  IF NOT FOUND THEN
    RETURN true;
  END IF;
  UPDATE mnemosyne.reasonlets SET authored = authored WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND ctid = (
    SELECT ctid FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _reasonlet_id)
    FOR NO KEY UPDATE SKIP LOCKED);
  RETURN FOUND;
END $$;
