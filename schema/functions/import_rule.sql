CREATE OR REPLACE FUNCTION mnemosyne.import_rule(_scope text, _item jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  rule mnemosyne.rules := jsonb_populate_record(NULL::mnemosyne.rules, _item);
BEGIN
  PERFORM mnemosyne.lock_rules(_scope);
  INSERT INTO mnemosyne.rules AS r (scope, id, spec, origin, status, evidence, terms, created_at, learned_at, decided_at, applied)
  VALUES (_scope, rule.id, rule.spec, rule.origin, rule.status, rule.evidence, rule.terms, rule.created_at, rule.learned_at, rule.decided_at, rule.applied)
  ON CONFLICT (scope, id) DO UPDATE
  SET origin = excluded.origin, status = excluded.status, decided_at = excluded.decided_at,
      applied = excluded.applied
  WHERE excluded.decided_at > coalesce(r.decided_at, '-infinity');
  RETURN FOUND;
END $$;
