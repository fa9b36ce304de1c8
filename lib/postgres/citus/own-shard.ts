import { raise, sql } from '../connection/routine.js';
import { SNAPSHOT_IS_FIXED } from '../erasure/isolation.js';

/**
 * The one function that only Citus gets, and that each delegated routine begins with. An advisory
 * lock binds one node, so a scope's locks hold only while all its calls run where its shard is.
 * This refuses a call that is anywhere else, and keeps the shard in place for one that `_writes`.
 */
export const REQUIRE_OWN_SHARD = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.require_own_shard(_scope text, _writes boolean)
  RETURNS bigint LANGUAGE plpgsql AS $$
  DECLARE
    shard bigint;
  BEGIN
    IF _writes AND ${SNAPSHOT_IS_FIXED} THEN
      -- To notice an erase since the snapshot it would write to every node, which a worker may not.
      ${raise('Unsupported', 'on Citus, a write needs a READ COMMITTED transaction')};
    ELSIF _writes THEN
      -- No key is empty. A move or a split waits for any transaction that has tried to write.
      DELETE FROM mnemosyne.hash_keys WHERE scope = _scope AND key = '';
    END IF;

    shard := get_shard_id_for_distribution_column('mnemosyne.hash_keys', _scope);
    PERFORM FROM pg_dist_placement JOIN pg_dist_local_group USING (groupid) WHERE shardid = shard;
    IF NOT FOUND THEN
      RAISE serialization_failure USING MESSAGE = 'the scope is on another worker: it has just '
        'moved, or calls are not delegated, which doctor would report';
    END IF;
    RETURN shard;
  END $$;`;
