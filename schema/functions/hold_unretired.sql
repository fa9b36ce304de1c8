CREATE OR REPLACE FUNCTION mnemosyne.hold_unretired(_scope text, _reasonlet_id uuid) RETURNS uuid LANGUAGE plpgsql STRICT AS $$
DECLARE
  reasonlet record := mnemosyne.hold_reasonlet(_scope, _reasonlet_id, 'reasonletId');
BEGIN
  IF reasonlet.status = 'retired' THEN
    RAISE EXCEPTION 'the procedure is retired' USING ERRCODE = 'MN003';
  END IF;
  RETURN reasonlet.lineage_id;
END $$;
