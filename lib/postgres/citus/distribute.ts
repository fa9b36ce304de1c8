import { sql } from '../connection/routine.js';
import type { Session } from '../connection/session.js';
import { ANCHOR_TABLE } from './cluster.js';

/**
 * Spreads each table that Citus does not know yet: by its scope, or else as a copy on every node. A
 * table follows those that it refers to. Citus leaves the coordinator's rows behind, where no erase
 * would reach them, so they are deleted.
 */
const tables = (shards: number | undefined) => sql`
  DO $$
  DECLARE
    waiting regclass[] := ARRAY(
      SELECT oid FROM pg_class WHERE relnamespace = 'mnemosyne'::regnamespace AND relkind = 'r'
      EXCEPT SELECT logicalrelid FROM pg_dist_partition WHERE repmodel <> 's' OR partmethod = 'h');
    spread regclass[] := waiting;
    next regclass;
  BEGIN
    WHILE waiting <> '{}' LOOP
      SELECT candidate INTO STRICT next FROM unnest(waiting) candidate
      WHERE NOT EXISTS (
        SELECT FROM pg_constraint
        WHERE conrelid = candidate AND confrelid <> candidate AND confrelid = ANY (waiting::oid[]))
      ORDER BY candidate <> '${ANCHOR_TABLE}'::regclass LIMIT 1;

      IF next = '${ANCHOR_TABLE}'::regclass THEN
        PERFORM create_distributed_table(
          next, 'scope', colocate_with => 'none', shard_count => ${shards ?? 'NULL'});
      ELSIF EXISTS (SELECT FROM pg_attribute WHERE (attrelid, attname) = (next, 'scope')) THEN
        PERFORM create_distributed_table(next, 'scope', colocate_with => '${ANCHOR_TABLE}');
      ELSE
        PERFORM create_reference_table(next);
      END IF;
      waiting := array_remove(waiting, next);
    END LOOP;
    PERFORM truncate_local_data_after_distributing_table(emptied) FROM unnest(spread) emptied;
  END $$`;

export async function distributeTables(session: Session, shards?: number): Promise<void> {
  await session.query(tables(shards));
}

/** Forced, so that a call inside a transaction also runs on its scope's worker, with its locks. */
const FUNCTIONS = sql`
  SELECT to_json(count(*)) FROM pg_proc, create_distributed_function(
    oid, '_scope', colocate_with => '${ANCHOR_TABLE}', force_delegation => true)
  WHERE pronamespace = 'mnemosyne'::regnamespace AND proname = ANY ($1)`;

export async function delegateFunctions(session: Session, names: string[]): Promise<void> {
  await session.query(FUNCTIONS, [names]);
}
