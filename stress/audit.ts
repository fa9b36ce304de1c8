import type { DataSource } from 'typeorm';
import {
  CHILDREN,
  ERASED_SUBJECTS,
  LEAVER,
  MARKER,
  PARENT,
  RETENTION_MS,
  SCOPES,
  VOLATILE_SCOPE,
} from './setting.js';
import type { LedgerEntry } from './setting.js';

const listOf = (texts: string[]) => `(${texts.map((text) => `'${text}'`).join(', ')})`;
const IN_PLAY = `scope IN ${listOf([...SCOPES, PARENT])}`;

const LEDGER_BATCH = 50_000;
const AUDITED = ['reasonlets', 'executions', 'inputs'];

/**
 * Erases and prunes remove rows by right. So that a loss can be told from those, triggers keep each
 * deleted row, with the routine that deleted it. It is kept as JSON, which outlasts a migration.
 */
export async function installAudit(dataSource: DataSource): Promise<void> {
  await dataSource.query(`
    CREATE SCHEMA audit;
    CREATE TABLE audit.host_rows (value text);
    CREATE TABLE audit.deleted (source name, old json, routine text, at timestamptz);
    CREATE FUNCTION audit.keep() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
      INSERT INTO audit.deleted VALUES (TG_TABLE_NAME, to_json(OLD),
        substring(current_query() FROM 'mnemosyne[.](?:try_)?([a-z_]+)'), clock_timestamp());
      RETURN NULL;
    END $$`);
  for (const table of AUDITED) {
    await dataSource.query(`
      CREATE TRIGGER keep AFTER DELETE ON mnemosyne.${table}
      FOR EACH ROW WHEN (OLD.${IN_PLAY}) EXECUTE FUNCTION audit.keep()`);
  }
}

/** `audit.<table>` holds the stored rows and the deleted. */
const withDeleted = (table: string) => `
  CREATE TABLE audit.${table} AS
  SELECT kept.*, routine AS deleted_by, at AS deleted_at
  FROM audit.deleted d, json_populate_record(NULL::mnemosyne.${table}, old) kept
  WHERE d.source = '${table}'
  UNION ALL SELECT *, NULL, NULL FROM mnemosyne.${table}`;

const erasedSince = (table: string, time: string) => `
  SELECT FROM mnemosyne.${table} t JOIN audit.erases erase USING (scope)
  WHERE (erase.subject IS NULL OR erase.subject = t.subject_id) AND ${time} < erase.at`;

/** It may gain its subject long after it started. */
const IS_TASK = `(resumable AND source = 'agent')`;

const ownScope = (table: string, text: string) =>
  `SELECT FROM mnemosyne.${table} WHERE NOT starts_with(${text}, '"' || scope || '/')`;

export const RIVAL_DEFINITIONS = `
  SELECT FROM mnemosyne.reasonlets WHERE status = 'active'
  GROUP BY scope, lineage_id HAVING count(*) > 1 AND count(definition_key) > 0`;

export const WAITING_RUNS = `SELECT FROM mnemosyne.open_runs WHERE due_at IS NOT NULL`;

// Each query gives a row for each violation.

/** These hold in every snapshot. */
const STATE_INVARIANTS = {
  'definitions with two active versions': RIVAL_DEFINITIONS,
  'keys that share a lineage': `
    SELECT FROM mnemosyne.reasonlets GROUP BY scope, lineage_id
    HAVING count(DISTINCT definition_key) > 1`,
  'logs with a gap, or out of step with their position': `
    SELECT FROM mnemosyne.positions p FULL JOIN (
      SELECT scope, execution_id, count(*) AS length, max(ordinal) AS last,
             (array_agg(input ORDER BY ordinal DESC))[1] AS input
      FROM mnemosyne.inputs GROUP BY scope, execution_id
    ) log USING (scope, execution_id)
    WHERE next_ordinal IS DISTINCT FROM coalesce(length, 0) OR last <> length - 1 OR input <> position`,
  // An import may bring an execution of a Reasonlet that a copy has retired.
  'unfinished executions without a position, or on a retired Reasonlet': `
    SELECT FROM mnemosyne.executions e
    LEFT JOIN mnemosyne.positions p ON (p.scope, p.execution_id) = (e.scope, e.id)
    LEFT JOIN mnemosyne.open_runs o ON (o.scope, o.execution_id) = (e.scope, e.id)
    LEFT JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (e.scope, e.reasonlet_id)
    WHERE e.status = 'active'
      AND (coalesce(p.scope, o.scope) IS NULL OR (r.status = 'retired' AND e.${IN_PLAY}))`,
  'open runs that have finished, or have no turn': `
    SELECT FROM mnemosyne.open_runs o
    JOIN mnemosyne.executions e ON (e.scope, e.id) = (o.scope, o.execution_id)
    WHERE e.status <> 'active' OR NOT EXISTS (
      SELECT FROM mnemosyne.turns WHERE (scope, execution_id) = (o.scope, o.execution_id))`,
  'cues that search would treat wrongly': `
    SELECT FROM mnemosyne.cues c
    JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (c.scope, c.reasonlet_id)
    LEFT JOIN mnemosyne.cue_sketches s ON (s.scope, s.reasonlet_id, s.cue_id) = (c.scope, r.id, c.id)
    WHERE (s.tier <> 'hidden') IS DISTINCT FROM (r.status = 'active')`,
  'cues that recall would treat wrongly': `
    SELECT FROM mnemosyne.cues c
    JOIN mnemosyne.metrics m USING (scope, reasonlet_id)
    JOIN mnemosyne.cue_sketches s ON (s.scope, s.cue_id) = (c.scope, c.id)
    WHERE s.dormant <> (c.provisional AND m.successes = 0)`,
  'errors kept as text that too few subjects met': `
    SELECT FROM mnemosyne.lessons l WHERE origin = 'error' AND text IS NOT NULL
      AND (SELECT count(*) < 3 FROM mnemosyne.lesson_reports WHERE (scope, digest) = (l.scope, l.digest))`,
};

/** These hold once the work has ended. */
const LEDGER_INVARIANTS = {
  'acknowledged runs lost': `
    SELECT FROM audit.ledger l WHERE kind = 'execution'
      AND NOT EXISTS (SELECT FROM audit.executions WHERE (scope, id) = (l.scope, l.id)
                        AND deleted_by IS DISTINCT FROM 'discard_agent_run')`,
  "acknowledged calls missing from their task's procedure": `
    SELECT FROM audit.ledger l JOIN audit.executions e USING (scope, id)
    JOIN audit.reasonlets r ON (r.scope, r.id) = (e.scope, e.reasonlet_id)
    WHERE kind = 'call' AND coalesce(evaluator_success, agent_success) AND l.value <> ALL (r.tools)`,
  'runs that no replica finished': WAITING_RUNS,
  'acknowledged steps lost': `
    SELECT FROM audit.ledger l WHERE kind = 'step' AND NOT EXISTS (
      SELECT FROM audit.inputs WHERE (scope, execution_id, ordinal, input)
                                   = (l.scope, l.id, l.ordinal, to_json(l.value)::text))`,
  'acknowledged endings lost': `
    SELECT FROM audit.ledger l JOIN audit.executions e USING (scope, id)
    WHERE kind = 'end' AND e.status::text <> l.value`,
  'acknowledged verdicts lost': `
    SELECT FROM audit.executions JOIN (
      SELECT DISTINCT ON (id) id, value FROM audit.ledger WHERE kind = 'verdict' ORDER BY id, n DESC
    ) latest USING (id)
    WHERE value IS NOT NULL AND human_success IS DISTINCT FROM value::boolean`,
  'rows that outlived an acknowledged erase': `
    ${erasedSince('executions', `NOT ${IS_TASK} AND started_at`)}
    UNION ALL ${erasedSince('cues', 'created_at')}
    UNION ALL ${erasedSince('lesson_reports', 'seen_at')} AND NOT EXISTS (
      SELECT FROM audit.executions WHERE (scope, id) = (t.scope, t.execution_id) AND ${IS_TASK}
        AND coalesce(deleted_by, '') NOT LIKE 'erase%')`,
  'erased words in a table': `
    SELECT FROM audit.markers JOIN (
      SELECT scope, value, subject, max(at) AS at FROM audit.ledger WHERE kind = 'words' GROUP BY 1, 2, 3
    ) words USING (value) JOIN audit.erases erase USING (scope)
    WHERE (erase.subject IS NULL OR erase.subject = words.subject) AND words.at < erase.at
    UNION ALL
    SELECT FROM audit.markers JOIN audit.ledger USING (value) JOIN audit.executions USING (scope, id)
    WHERE kind = 'turn' AND starts_with(deleted_by, 'erase')`,
  'captures stored though they began before an erase': `
    SELECT FROM audit.ledger capture JOIN mnemosyne.executions e USING (scope, id)
    JOIN audit.erases erase USING (scope)
    WHERE (erase.subject IS NULL OR erase.subject = e.subject_id) AND capture.at < erase.at`,
  "committed rows of the host's lost": `
    SELECT value FROM audit.ledger WHERE kind = 'host row' EXCEPT TABLE audit.host_rows`,
  'runs deleted without cause': `
    SELECT FROM audit.executions e
    WHERE deleted_at IS NOT NULL AND CASE e.deleted_by
      WHEN 'erase_scope' THEN e.scope = '${VOLATILE_SCOPE}'
      WHEN 'erase_subject' THEN e.subject_id IN ${listOf(ERASED_SUBJECTS)} OR starts_with(e.subject_id, '${LEAVER}')
      WHEN 'discard_agent_run' THEN ${IS_TASK}
      WHEN 'prune_batch' THEN
        e.status <> 'active' AND e.deleted_at - e.ended_at >= interval '${RETENTION_MS} ms'
    END IS NOT TRUE`,
  // Under a holdout, an aborted first turn leaves a cancelled run beside its task.
  'runs doubled': `
    SELECT FROM audit.executions a JOIN audit.executions b USING (scope, run_id)
    WHERE a.id <> b.id AND a.started_at <= b.started_at
      AND a.resumable = b.resumable AND (a.resumable OR a.status <> 'cancelled')
      AND b.started_at < coalesce(a.deleted_at, 'infinity')
    UNION ALL SELECT FROM audit.executions
    WHERE ${IS_TASK} AND coalesce(deleted_by, 'prune_batch') = 'prune_batch' AND scope <> '${VOLATILE_SCOPE}'
    GROUP BY scope, key_digest HAVING count(*) > 1`,
  'steps doubled': `SELECT FROM audit.inputs GROUP BY input HAVING count(*) > 1`,
  'counters that differ from a recount': `
    SELECT FROM mnemosyne.metrics m LEFT JOIN (
      SELECT scope, reasonlet_id, ARRAY[
        count(effective_success), count(*) FILTER (WHERE effective_success),
        count(coalesce(human_success, evaluator_success)),
        count(*) FILTER (WHERE coalesce(human_success, evaluator_success))] AS counts
      FROM audit.executions WHERE deleted_by IS NULL OR deleted_by = 'prune_batch'
      GROUP BY scope, reasonlet_id
    ) recount USING (scope, reasonlet_id)
    WHERE ARRAY[runs, successes, judged_runs, judged_successes] <> coalesce(counts, '{0,0,0,0}')`,
  'runs of a child that count in its parent': `
    SELECT FROM audit.executions WHERE scope = '${PARENT}' AND source <> scope
    UNION ALL SELECT FROM mnemosyne.metrics m JOIN mnemosyne.reasonlets r ON (r.scope, r.id) = (m.scope, m.reasonlet_id)
    WHERE r.scope = '${PARENT}' AND r.authored AND m.runs > 0`,
  "definitions of the parent's deleted": `
    SELECT FROM audit.reasonlets WHERE scope = '${PARENT}' AND authored AND deleted_at IS NOT NULL`,
  'inherited keys with two lineages, or that the scope has defined too': `
    SELECT FROM mnemosyne.reasonlets WHERE inherited
    GROUP BY scope, definition_key HAVING count(DISTINCT lineage_id) > 1
    UNION ALL SELECT FROM mnemosyne.reasonlets r
    JOIN mnemosyne.definitions d ON (d.scope, d.key) = (r.scope, r.definition_key) WHERE inherited`,
  'rows in the wrong scope': `
    SELECT FROM audit.executions WHERE source NOT IN (scope, 'agent')
    UNION ALL SELECT FROM audit.executions WHERE NOT starts_with(run_id, scope || '/')
    UNION ALL SELECT FROM mnemosyne.lessons WHERE substring(text FROM '[aA]cme%?') <> scope
    UNION ALL SELECT FROM audit.reasonlets WHERE graph #>> '{properties,scope}' <> scope
      AND NOT (graph #>> '{properties,scope}' = '${PARENT}' AND scope IN ${listOf(CHILDREN)}
               AND authored AND graph #> '{properties,learned}' IS NULL)
    UNION ALL ${ownScope('cues', 'question')} UNION ALL ${ownScope('inputs', 'input')}`,
};

/** Describes each broken invariant. */
async function findBroken(dataSource: DataSource, invariants: Record<string, string>) {
  const violations: string[] = [];
  for (const [name, query] of Object.entries(invariants)) {
    const [{ count }] = await dataSource.query(`SELECT count(*)::integer FROM (${query}) broken`);
    if (count > 0) violations.push(`${name}: ${count}`);
  }
  return violations;
}

export const findBrokenState = (dataSource: DataSource) => findBroken(dataSource, STATE_INVARIANTS);

export async function findViolations(dataSource: DataSource, ledger: LedgerEntry[]) {
  await dataSource.query(`
    CREATE TABLE audit.ledger (kind text, scope text COLLATE "C", id uuid, ordinal integer,
                               value text, subject text, at timestamptz, n serial)`);
  for (let start = 0; start < ledger.length; start += LEDGER_BATCH) {
    await dataSource.query(
      `INSERT INTO audit.ledger SELECT kind, scope, id, ordinal, value, subject, at
       FROM json_populate_recordset(NULL::audit.ledger, $1)`,
      [JSON.stringify(ledger.slice(start, start + LEDGER_BATCH))],
    );
  }
  for (const table of AUDITED) await dataSource.query(withDeleted(table));
  const tables: { tablename: string }[] = await dataSource.query(
    `SELECT tablename FROM pg_tables WHERE schemaname = 'mnemosyne'`,
  );
  const rows = tables.map(({ tablename }) => `SELECT t::text FROM mnemosyne.${tablename} t`);
  await dataSource.query(`
    CREATE TABLE audit.erases AS
      SELECT scope, subject, max(at) AS at FROM audit.ledger WHERE kind = 'erase' GROUP BY 1, 2;
    CREATE TABLE audit.markers AS
      SELECT DISTINCT (regexp_matches(t, '${MARKER}', 'g'))[1] AS value FROM (${rows.join(' UNION ALL ')}) stored;
    ANALYZE`);

  return findBroken(dataSource, { ...STATE_INVARIANTS, ...LEDGER_INVARIANTS });
}
