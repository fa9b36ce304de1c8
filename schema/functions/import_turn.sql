CREATE OR REPLACE FUNCTION mnemosyne.import_turn(_scope text, _item jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  turn mnemosyne.turns := jsonb_populate_record(NULL::mnemosyne.turns, _item);
BEGIN
  PERFORM mnemosyne.require_open_execution(_scope, _item);
  IF EXISTS (
    SELECT FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, turn.execution_id)
      AND saved_at <> (_item ->> 'saved_at')::timestamptz
  ) THEN
    RETURN false;
  END IF;
  INSERT INTO mnemosyne.turns (scope, execution_id, id, ordinal, runs_until, content)
  VALUES (_scope, turn.execution_id, turn.id, turn.ordinal, turn.runs_until, turn.content)
  ON CONFLICT DO NOTHING;
  RETURN FOUND;
END $$;
