CREATE OR REPLACE FUNCTION mnemosyne.require_reasonlet(_scope text, _id uuid, OUT lineage uuid) LANGUAGE plpgsql STABLE AS $$
BEGIN
  SELECT lineage_id INTO lineage FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, _id);
  IF NOT FOUND THEN
    RAISE EXCEPTION 'reasonletId: no such procedure in this scope' USING ERRCODE = 'MN002';
  END IF;
END $$;
