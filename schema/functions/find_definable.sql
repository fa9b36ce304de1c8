CREATE OR REPLACE FUNCTION mnemosyne.find_definable(_written mnemosyne.reasonlets, _overrules boolean) RETURNS mnemosyne.reasonlets LANGUAGE plpgsql STABLE AS $$
DECLARE
  definable mnemosyne.reasonlets;
BEGIN
  SELECT * INTO definable FROM mnemosyne.reasonlets
  WHERE (graph_digest, scope) = (_written.graph_digest, _written.scope)
    AND coalesce(definition_key = _written.definition_key,
                 CASE WHEN status = 'retired' THEN NOT _overrules ELSE _written.parent_id IS NULL END)
  ORDER BY definition_key NULLS LAST LIMIT 1;
  RETURN definable;
END $$;
