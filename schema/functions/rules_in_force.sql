CREATE OR REPLACE FUNCTION mnemosyne.rules_in_force(_scope text, _prefetch text[]) RETURNS json LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN array_to_json(ARRAY(
    SELECT json_build_array(r.id, r.spec, r.origin, r.status, r.decided_at IS NOT NULL AND r.status = 'active', r.evidence) FROM mnemosyne.rules r
    WHERE scope = _scope AND status = 'active'
      AND (spec ->> 'kind' = 'check' OR spec ->> 'tool' = ANY (_prefetch))));
END $$;
