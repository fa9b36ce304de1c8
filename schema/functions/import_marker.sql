CREATE OR REPLACE FUNCTION mnemosyne.import_marker(_scope text, _item jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  erased timestamptz := _item ->> 'erased_at';
BEGIN
  IF erased > clock_timestamp() + interval '5 minutes' THEN
    RAISE EXCEPTION 'line %: erasedAt: lies in the future', _item -> 'line' USING ERRCODE = 'MN001';
  ELSIF cardinality(array_remove(mnemosyne.marker_keys(_scope), _item ->> 'key')) >= 100 THEN
    RAISE EXCEPTION 'line %: key: a scope holds markers of at most 100 keys', _item -> 'line' USING ERRCODE = 'MN001';
  END IF;
  INSERT INTO mnemosyne.erased_subjects AS held (scope, key, digest, erased_at)
  VALUES (_scope, _item ->> 'key', decode(_item ->> 'digest', 'hex'), erased)
  ON CONFLICT (scope, key, digest) DO UPDATE SET erased_at = excluded.erased_at
  WHERE held.erased_at < excluded.erased_at;
  RETURN FOUND;
END $$;
