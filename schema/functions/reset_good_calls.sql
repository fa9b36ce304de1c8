CREATE OR REPLACE FUNCTION mnemosyne.reset_good_calls(_scope text, _digest text, _met_at timestamptz) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM mnemosyne.lessons
  WHERE (digest, scope) = (_digest, _scope) AND good_calls > 0 AND last_seen_on <= _met_at
  FOR NO KEY UPDATE SKIP LOCKED;
  IF FOUND THEN
    UPDATE mnemosyne.lessons SET good_calls = 0 WHERE (digest, scope) = (_digest, _scope);
  END IF;
END $$;
