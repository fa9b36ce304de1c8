CREATE OR REPLACE FUNCTION mnemosyne.import_input(_scope text, _item jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  entry mnemosyne.inputs := jsonb_populate_record(NULL::mnemosyne.inputs, _item);
  log record := mnemosyne.find_import_log(_scope, _item);
BEGIN
  IF _item ? 'held' AND entry.ordinal < log.length THEN
    PERFORM FROM mnemosyne.inputs
    WHERE (scope, execution_id, ordinal, created_at)
        = (_scope, entry.execution_id, entry.ordinal, entry.created_at);
    IF NOT FOUND THEN
      RAISE EXCEPTION 'line %: the run went on differently here', _item -> 'line' USING ERRCODE = 'MN003';
    END IF;
    RETURN false;
  ELSIF entry.ordinal <> log.length THEN
    RAISE EXCEPTION 'line %: ordinal: leaves a gap in the input log, or repeats an entry', _item -> 'line' USING ERRCODE = 'MN001';
  END IF;

  INSERT INTO mnemosyne.inputs (scope, execution_id, ordinal, created_at, input)
  VALUES (_scope, entry.execution_id, entry.ordinal, entry.created_at, entry.input);
  RETURN true;
END $$;
