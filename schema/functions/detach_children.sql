CREATE OR REPLACE FUNCTION mnemosyne.detach_children(_scope text, VARIADIC _parent_ids uuid[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE mnemosyne.executions SET parent_execution_id = NULL
  WHERE scope COLLATE "POSIX" = ANY (ARRAY[_scope]) AND parent_execution_id = ANY (_parent_ids);
END $$;
