CREATE OR REPLACE FUNCTION mnemosyne.import_turn(_scope text, _item jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  turn mnemosyne.turns := jsonb_populate_record(NULL::mnemosyne.turns, _item);
BEGIN
  PERFORM mnemosyne.require_open_execution(_scope, _item);
  INSERT INTO mnemosyne.turns (scope, execution_id, id, ordinal, runs_until, content)
  SELECT _scope, turn.execution_id, turn.id, turn.ordinal, turn.runs_until, turn.content
  WHERE NOT EXISTS (
    SELECT FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, turn.execution_id)
      AND saved_at <> (_item ->> 'saved_at')::timestamptz)
  ON CONFLICT DO NOTHING;
  RETURN FOUND;
END $$;
