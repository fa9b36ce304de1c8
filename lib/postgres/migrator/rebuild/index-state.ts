import { HNSW_INDEX } from '../../../../migrations/hnsw-index.js';
import { sql } from '../../connection/routine.js';
import type { Session } from '../../connection/session.js';

export interface IndexInfo {
  oid: string;
  name: string;
  valid: boolean;
  /** As in `m=16`. */
  options: string[] | null;
}

export interface IndexState {
  /** Every index in the schema. */
  indexes: IndexInfo[];
  /** A build on the sketches, by any session. Its counts are null to other roles. */
  build: { done: number | null; total: number | null } | null;
  mayBuild: boolean;
}

const INDEX_STATE = sql`
  SELECT json_build_object(
    'indexes', ARRAY(
      SELECT json_build_object(
        'oid', c.oid, 'name', c.relname, 'valid', i.indisvalid, 'options', c.reloptions)
      FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
      WHERE c.relnamespace = sketches.relnamespace ORDER BY c.relname),
    'build', (
      SELECT json_build_object('done', p.blocks_done, 'total', p.blocks_total)
      FROM pg_stat_progress_create_index p JOIN pg_locks l ON (l.pid, l.database) = (p.pid, p.datid)
      WHERE p.datname = current_database() AND l.relation = sketches.oid LIMIT 1),
    'mayBuild', pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'CREATE'))
  FROM pg_class sketches WHERE oid = 'mnemosyne.cue_sketches'::regclass`;

export async function readIndexState(session: Session): Promise<IndexState> {
  return (await session.query(INDEX_STATE)) as IndexState;
}

const LEFTOVER = new RegExp(`^${HNSW_INDEX}_(next_\\d+_\\d+|old_\\d+|cc(new|old)\\d*)$`);

/** What an interrupted rebuild, or an interrupted REINDEX CONCURRENTLY, leaves behind. */
export function isLeftover({ name }: IndexInfo): boolean {
  return LEFTOVER.test(name);
}
