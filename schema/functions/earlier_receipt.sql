CREATE OR REPLACE FUNCTION mnemosyne.earlier_receipt(_run mnemosyne.executions) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  earlier mnemosyne.executions;
BEGIN
  IF _run.key_digest IS NULL THEN
    RETURN NULL;
  END IF;
  SELECT * INTO earlier FROM mnemosyne.executions
  WHERE (key_digest, scope) = (_run.key_digest, _run.scope);
  IF NOT FOUND THEN
    RETURN NULL;
  ELSIF earlier.request_digest <> _run.request_digest THEN
    RAISE EXCEPTION 'idempotencyKey: already used for another request' USING ERRCODE = 'MN003';
  END IF;
  RETURN mnemosyne.run_receipt(earlier);
END $$;
