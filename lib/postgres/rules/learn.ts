import type { JsonObject } from '../../model/json.js';
import { ruleId, specOf } from '../../model/rule.js';
import type { RuleSpec } from '../../model/rule.js';
import type { CallOptions } from '../../store/call-options.js';
import type { Relearning, RuleSources } from '../../store/rules.types.js';
import type { ScopeRef } from '../../store/store.types.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { restsOnRuns } from './rows.js';

/** Bounds the read after a large import. The older facts come up once these have been thinned out. */
const MOST_RUNS = 10_000;

const run = result.row({
  executionId: result.text,
  subjectId: result.optional(result.text),
  success: result.optional(result.boolean),
  trusted: result.boolean,
  facts: result.document<JsonObject>(),
});
const sources = result.row({
  runs: result.list(run),
  terms: result.list(result.document<Record<string, string>>()),
  applied: result.list(result.document<RuleSpec>()),
});

const readSourcesRoutine = new Routine({
  name: 'read_rule_sources',
  parameters: { scope: 'text' },
  returns: sources,
  access: 'read',
  body: sql`
    RETURN ${sources.of({
      runs: sql`ARRAY(
        SELECT ${run.from('f', { subjectId: 'e.subject_id', success: 'e.effective_success' })}
        FROM mnemosyne.run_facts f, LATERAL (
          SELECT subject_id, effective_success FROM mnemosyne.executions
          WHERE (scope, id) = (_scope, f.execution_id) OFFSET 0) e
        WHERE f.scope = _scope ORDER BY f.ended_at DESC LIMIT ${MOST_RUNS})`,
      terms: sql`ARRAY(
        SELECT terms::json FROM mnemosyne.rules WHERE scope = _scope AND terms IS NOT NULL)`,
      applied: sql`ARRAY(
        SELECT spec::json FROM mnemosyne.rules WHERE (scope, applied) = (_scope, 'learned') AND decided_at IS NULL)`,
    })};`,
});

const replaceRoutine = new Routine({
  name: 'replace_learned_rules',
  parameters: { scope: 'text', rules: 'jsonb', sourceIds: 'text[]', outdatedIds: 'text[]' },
  returns: result.nothing,
  access: 'write',
  body: sql`
    PERFORM mnemosyne.lock_rules(_scope);
    -- An erase, or another replica's learning, has come between the read and this.
    IF (SELECT count(*) < cardinality(_source_ids) FROM mnemosyne.run_facts
        WHERE scope = _scope AND execution_id = ANY (_source_ids::uuid[])) THEN
      RETURN NULL;
    END IF;

    DELETE FROM mnemosyne.rules r WHERE scope = _scope AND ${restsOnRuns('r')} AND id <> ALL (
      ARRAY(SELECT id FROM jsonb_to_recordset(_rules) AS learned (id uuid)));
    UPDATE mnemosyne.rules SET status = 'active', evidence = NULL
    WHERE (scope, applied) = (_scope, 'learned') AND decided_at IS NULL
      AND (status <> 'active' OR evidence IS NOT NULL);
    INSERT INTO mnemosyne.rules AS r (
      scope, id, spec, origin, status, evidence, terms, created_at, learned_at)
    SELECT _scope, id, spec, 'learned', status, evidence, terms,
           date_trunc('day', statement_timestamp(), 'UTC'), date_trunc('day', statement_timestamp(), 'UTC')
    FROM jsonb_to_recordset(_rules)
      AS learned (id uuid, spec jsonb, status text, evidence jsonb, terms jsonb)
    ON CONFLICT (scope, id) DO UPDATE SET
      status = CASE WHEN ${restsOnRuns('r')} OR (r.decided_at IS NULL AND excluded.status = 'retired')
        THEN excluded.status ELSE r.status END,
      spec = CASE WHEN r.decided_at IS NULL THEN excluded.spec ELSE r.spec END,
      evidence = excluded.evidence, terms = excluded.terms, learned_at = excluded.learned_at;

    DELETE FROM mnemosyne.run_facts WHERE scope = _scope AND execution_id = ANY (ARRAY(
      SELECT execution_id FROM mnemosyne.run_facts
      WHERE scope = _scope AND execution_id = ANY (_outdated_ids::uuid[]) FOR UPDATE SKIP LOCKED));
    RETURN NULL;`,
});

export const routines = [readSourcesRoutine, replaceRoutine];

export async function readRuleSources(
  { database, parents }: Context,
  ref: ScopeRef,
  options: CallOptions,
): Promise<RuleSources> {
  const { runs, terms, applied } = await database.call(readSourcesRoutine, ref, options);
  const inherited = (await parents.recent(ref.scope, options)).rules.filter(
    (rule) => !rule.approved,
  );
  return {
    runs,
    terms: Object.fromEntries(terms.flatMap((each) => Object.entries(each))),
    given: [...applied, ...inherited],
  };
}

export function replaceLearnedRules(
  { database, requireReview }: Context,
  { rules: learned, refuted, ...relearning }: Relearning,
  options: CallOptions,
): Promise<void> {
  const rules = learned.map(({ rule, trusted, terms }) => ({
    id: ruleId(rule),
    spec: specOf(rule),
    status: trusted && !requireReview ? 'active' : 'pending_review',
    evidence: rule.evidence,
    terms,
  }));
  // With no decision on it, a retired rule is out of force only while the runs speak against it.
  const against = refuted.map((rule) => ({
    id: ruleId(rule),
    spec: specOf(rule),
    status: 'retired',
  }));
  const all = new Map([...against, ...rules].map((rule) => [rule.id, rule]));
  return database.call(replaceRoutine, { ...relearning, rules: [...all.values()] }, options);
}
