CREATE OR REPLACE FUNCTION mnemosyne.earlier_receipt(_run mnemosyne.executions) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  earlier record;
BEGIN
  IF _run.key_digest IS NULL THEN
    RETURN NULL;
  END IF;
  SELECT e.request_digest, mnemosyne.run_receipt(e) AS receipt INTO earlier
  FROM mnemosyne.executions e WHERE (e.key_digest, e.scope) = (_run.key_digest, _run.scope);
  IF earlier.request_digest <> _run.request_digest THEN
    RAISE EXCEPTION 'idempotencyKey: already used for another request' USING ERRCODE = 'MN003';
  END IF;
  RETURN earlier.receipt;
END $$;
