CREATE OR REPLACE FUNCTION mnemosyne.decide_on_rule(_scope text, _id uuid, _status text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  decided jsonb;
  approved jsonb[];
BEGIN
  UPDATE mnemosyne.rules SET status = _status, decided_at = statement_timestamp()
  WHERE (scope, id) = (_scope, _id) AND (status <> _status OR decided_at IS NULL)
  RETURNING spec INTO decided;
  IF NOT FOUND OR _status <> 'active' THEN
    RETURN;
  END IF;

  approved := ARRAY(
    SELECT spec FROM mnemosyne.rules
    WHERE scope = _scope AND status = 'active' AND decided_at IS NOT NULL);
  IF (SELECT count(*) > 20 FROM unnest(approved) spec
      WHERE spec -> 'tool' = decided -> 'tool') THEN
    RAISE EXCEPTION 'its tool has 20 rules that people wrote or approved: retire one first' USING ERRCODE = 'MN003';
  ELSIF EXISTS (
    WITH RECURSIVE needed (tool) AS (
      SELECT decided -> 'needs'
      UNION SELECT spec -> 'needs' FROM needed JOIN unnest(approved) spec ON spec -> 'tool' = tool
    )
    SELECT FROM needed WHERE tool = decided -> 'tool'
  ) THEN
    RAISE EXCEPTION 'needs: that tool needs this one first, so neither could ever run' USING ERRCODE = 'MN003';
  END IF;
END $$;
