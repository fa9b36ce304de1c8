CREATE OR REPLACE FUNCTION mnemosyne.delete_executions(_scope text, _ids uuid[]) RETURNS void LANGUAGE plpgsql STRICT AS $$
DECLARE
  keys text[];
  parents uuid[];
BEGIN
  PERFORM mnemosyne.detach_children(_scope, VARIADIC _ids);
  WITH gone AS (
    DELETE FROM mnemosyne.executions WHERE scope = _scope AND id = ANY (_ids)
    RETURNING parent_execution_id, resumable, key_digest
  )
  SELECT array_agg(key_digest) FILTER (WHERE resumable AND key_digest IS NOT NULL),
         array_agg(parent_execution_id) FILTER (WHERE parent_execution_id IS NOT NULL)
  INTO keys, parents FROM gone;

  IF keys IS NOT NULL THEN
    INSERT INTO mnemosyne.spent_keys (scope, key_digest) SELECT _scope, unnest(keys)
    ON CONFLICT DO NOTHING;
  END IF;
  IF parents IS NOT NULL THEN
    UPDATE mnemosyne.executions SET children_pruned = true
    WHERE scope = _scope AND id = ANY (parents) AND NOT children_pruned;
  END IF;
END $$;
