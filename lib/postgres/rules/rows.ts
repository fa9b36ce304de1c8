import * as z from 'zod';
import { id, identifier, payload } from '../../model/fields.js';
import { RULE_ORIGINS, RULE_STATUSES, ruleSpecSchema } from '../../model/rule.js';
import type { Rule, RuleEvidence, RuleSpec } from '../../model/rule.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import { count, subjectId, time } from '../shared/stored-fields.js';

/** The columns of `mnemosyne.rules`, as an export holds them. */
export const RULE_FIELDS = {
  id,
  spec: ruleSpecSchema,
  origin: z.enum(RULE_ORIGINS),
  status: z.enum(RULE_STATUSES),
  evidence: z.object({ subjects: count }).catchall(payload).optional(),
  terms: z.record(identifier, z.string()).optional(),
  createdAt: time,
  learnedAt: time.optional(),
  decidedAt: time.optional(),
  applied: identifier.optional(),
};

export const RUN_FACTS_FIELDS = {
  executionId: id,
  subjectId,
  endedAt: time,
  trusted: z.boolean(),
  facts: z.record(identifier, payload),
};

/** Neither a person nor a playbook has put the rule `r` there, so it goes when its runs do. */
export const restsOnRuns = (r: string) => sql`(${r}.decided_at IS NULL AND ${r}.applied IS NULL)`;

const row = result.row({
  id: result.text,
  spec: result.document<RuleSpec>(),
  origin: result.oneOf(RULE_ORIGINS),
  status: result.oneOf(RULE_STATUSES),
  approved: result.boolean,
  evidence: result.optional(result.document<RuleEvidence>()),
});

export const ruleResult = result.mapped(row, ({ spec, ...rule }): Rule => ({ ...spec, ...rule }));

/** The {@link ruleResult} of the row `r`. */
export const ruleJson = (r: string) =>
  row.from(r, { approved: `${r}.decided_at IS NOT NULL AND ${r}.status = 'active'` });

/** Queues all that change a scope's rules. It comes last in the lock order. */
const lockRules = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.lock_rules(_scope text) RETURNS void LANGUAGE plpgsql AS $$
  BEGIN
    PERFORM pg_advisory_xact_lock(hashtextextended('mnemosyne rules ' || _scope, 0));
  END $$;`;

export const routines = [lockRules];
