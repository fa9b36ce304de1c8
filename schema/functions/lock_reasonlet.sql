CREATE OR REPLACE FUNCTION mnemosyne.lock_reasonlet(_scope text, _id uuid) RETURNS mnemosyne.reasonlets LANGUAGE plpgsql AS $$
DECLARE
  reasonlet mnemosyne.reasonlets;
BEGIN
  PERFORM mnemosyne.lock_lineage(_scope, _id);
  SELECT * INTO reasonlet FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id) FOR UPDATE;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'reasonletId: no such procedure in this scope' USING ERRCODE = 'MN002';
  END IF;
  RETURN reasonlet;
END $$;
