import { decoded } from './codec.js';
import {
  CHILDREN,
  ERASED_SUBJECTS,
  LEARNING_SCOPE,
  LEAVER,
  MARKER,
  PARENT,
  REMOTE_TOOL,
  RETENTION_MS,
  SCOPES,
  VOLATILE_SCOPE,
} from './setting.js';

const listOf = (texts: string[]) => `(${texts.map((text) => `'${text}'`).join(', ')})`;
export const IN_PLAY = `scope IN ${listOf([...SCOPES, PARENT])}`;

/** When the latest acknowledged erase that covers this subject was sent. */
const erasedAt = (scope: string, subject: string) => `(
  SELECT max(erase.at) FROM audit.erases erase
  WHERE erase.scope = ${scope} AND (erase.subject IS NULL OR erase.subject = ${subject}))`;

const erasedSince = (table: string, time: string) => `
  SELECT FROM stored.${table} t WHERE ${time} < ${erasedAt('t.scope', 't.subject_id')}`;

/** It may gain its subject long after it started. */
const IS_TASK = `(resumable AND source = 'agent')`;

const ownScope = (table: string, text: string) =>
  `SELECT FROM stored.${table} WHERE NOT starts_with(${decoded(text)}, '"' || scope || '/')`;

export const RIVAL_DEFINITIONS = `
  SELECT FROM mnemosyne.reasonlets WHERE status = 'active'
  GROUP BY scope, lineage_id HAVING count(*) > 1 AND count(definition_key) > 0`;

/** A run over MCP that is never reported falls due only after a day. */
export const WAITING_RUNS = `SELECT FROM mnemosyne.open_runs WHERE due_at < now() + interval '1 hour'`;

// Each query gives a row for each violation.

/** These hold in every snapshot. */
export const STATE_INVARIANTS = {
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
    WHERE next_ordinal IS DISTINCT FROM coalesce(length, 0) OR last <> length - 1
       OR ${decoded('input')} <> ${decoded('position')}`,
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
  "rules, or facts for them, that hold a person's value": `
    SELECT FROM mnemosyne.rules WHERE concat(spec, evidence, terms) ~ '${MARKER}'
    UNION ALL SELECT FROM mnemosyne.run_facts WHERE facts::text ~ '${MARKER}'`,
  'learned rules that too few subjects support': `
    SELECT FROM mnemosyne.rules
    WHERE decided_at IS NULL AND applied IS NULL AND (evidence ->> 'subjects')::integer < 3`,
  'lessons and rules in force that only reports over MCP taught': `
    SELECT FROM mnemosyne.lessons WHERE (tool, status) = ('${REMOTE_TOOL}', 'active') AND decided_at IS NULL
    UNION ALL SELECT FROM mnemosyne.rules
    WHERE (spec ->> 'tool', status) = ('${REMOTE_TOOL}', 'active') AND decided_at IS NULL`,
};

/** These hold once the work has ended. `stored` has the tables' rows, and `audit` the deleted too. */
export const LEDGER_INVARIANTS = {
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
      SELECT FROM audit.inputs WHERE (scope, execution_id, ordinal) = (l.scope, l.id, l.ordinal)
                                 AND ${decoded('input')} = to_json(l.value)::text)`,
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
    ) words USING (value) WHERE words.at < ${erasedAt('words.scope', 'words.subject')}
    UNION ALL
    SELECT FROM audit.markers JOIN audit.ledger USING (value) JOIN audit.executions USING (scope, id)
    WHERE kind = 'turn' AND starts_with(deleted_by, 'erase')`,
  'captures stored though they began before an erase': `
    SELECT FROM audit.ledger capture JOIN stored.executions e USING (scope, id)
    WHERE capture.at < ${erasedAt('e.scope', 'e.subject_id')}`,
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
  'steps doubled': `SELECT FROM audit.inputs GROUP BY ${decoded('input')} HAVING count(*) > 1`,
  // An inherited procedure that was erased comes back under the same id, with new counters.
  'counters that differ from a recount': `
    SELECT FROM stored.metrics m LEFT JOIN (
      SELECT scope, reasonlet_id, ARRAY[
        count(effective_success), count(*) FILTER (WHERE effective_success),
        count(coalesce(human_success, evaluator_success)),
        count(*) FILTER (WHERE coalesce(human_success, evaluator_success))] AS counts
      FROM audit.executions e WHERE deleted_by IS NULL OR (deleted_by = 'prune_batch' AND NOT EXISTS (
        SELECT FROM audit.reasonlets r
        WHERE (r.scope, r.id) = (e.scope, e.reasonlet_id) AND r.deleted_at > e.deleted_at))
      GROUP BY scope, reasonlet_id
    ) recount USING (scope, reasonlet_id)
    WHERE ARRAY[runs, successes, judged_runs, judged_successes] <> coalesce(counts, '{0,0,0,0}')`,
  'runs recorded with other counts of prefetched and held calls than they had': `
    SELECT FROM audit.ledger l JOIN audit.executions USING (scope, id)
    WHERE kind = 'own calls' AND l.value <> concat(prefetched_calls, ' ', held_calls)`,
  'runs of a holdout that got a learned look-up': `
    SELECT FROM audit.executions WHERE scope = '${LEARNING_SCOPE}' AND withheld AND prefetched_calls > 0`,
  'procedures of a playbook that was refused': `
    SELECT FROM audit.reasonlets WHERE graph #> '{properties,refused}' IS NOT NULL`,
  'runs of a child that count in its parent': `
    SELECT FROM audit.executions WHERE scope = '${PARENT}' AND source <> scope
    UNION ALL SELECT FROM stored.metrics m JOIN stored.reasonlets r ON (r.scope, r.id) = (m.scope, m.reasonlet_id)
    WHERE r.scope = '${PARENT}' AND r.authored AND m.runs > 0`,
  "definitions of the parent's deleted": `
    SELECT FROM audit.reasonlets WHERE scope = '${PARENT}' AND authored AND deleted_at IS NOT NULL`,
  'inherited keys with two lineages, or that the scope has defined too': `
    SELECT FROM stored.reasonlets WHERE inherited
    GROUP BY scope, definition_key HAVING count(DISTINCT lineage_id) > 1
    UNION ALL SELECT FROM stored.reasonlets r
    JOIN stored.definitions d ON (d.scope, d.key) = (r.scope, r.definition_key) WHERE inherited`,
  'rows in the wrong scope': `
    SELECT FROM audit.executions WHERE source NOT IN (scope, 'agent', 'mcp')
    UNION ALL SELECT FROM audit.executions WHERE source <> 'mcp' AND NOT starts_with(run_id, scope || '/')
    UNION ALL SELECT FROM stored.lessons WHERE substring(${decoded('text')} FROM '[aA]cme%?') <> scope
    UNION ALL SELECT FROM audit.reasonlets WHERE graph #>> '{properties,scope}' <> scope
      AND NOT (graph #>> '{properties,scope}' = '${PARENT}' AND scope IN ${listOf(CHILDREN)}
               AND authored AND graph #> '{properties,learned}' IS NULL)
    UNION ALL ${ownScope('cues', 'question')} UNION ALL ${ownScope('inputs', 'input')}`,
};
