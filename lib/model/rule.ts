import * as z from 'zod';
import { argumentSources } from './argument-source.js';
import type { ArgumentSource } from './argument-source.js';
import { identifier } from './fields.js';
import { uuidOf } from './json.js';
import type { JsonObject } from './json.js';

export const RULE_KINDS = ['check', 'prefetch'] as const;
export const RULE_ORIGINS = ['learned', 'person'] as const;
export const RULE_STATUSES = ['active', 'pending_review', 'retired'] as const;
export type RuleStatus = (typeof RULE_STATUSES)[number];

/** It takes this many subjects to make a rule. Runs with no subject count singly. */
export const RULE_SUBJECTS = 3;

/** A call of `tool` needs a successful call of `needs` first. */
export interface CheckSpec {
  kind: 'check';
  tool: string;
  needs: string;
  /** An argument of `tool`, whose value that call must have had among its own. */
  argument?: string;
}

/** A look-up that memory may make by itself. */
export interface PrefetchSpec {
  kind: 'prefetch';
  tool: string;
  /** Where each argument comes from. */
  arguments: Record<string, ArgumentSource>;
  /** It waits until one tool of each entry has succeeded. This is no part of its identity. */
  after?: string[][];
}

/** What a rule says, which is also its identity. */
export type RuleSpec = CheckSpec | PrefetchSpec;

/** Counts of the runs behind a learned rule. Each kind has its own beside `subjects`. */
export type RuleEvidence = JsonObject & { subjects: number };

export type LearnedRule = RuleSpec & { evidence: RuleEvidence };

export type Rule = RuleSpec & {
  id: string;
  origin: (typeof RULE_ORIGINS)[number];
  status: RuleStatus;
  /** A person wrote or approved it. */
  approved: boolean;
  evidence?: RuleEvidence;
};

/** The same rule has the same id in every scope. */
export function ruleId(spec: RuleSpec): string {
  return uuidOf({ ...specOf(spec), after: undefined });
}

export function specOf(rule: RuleSpec): RuleSpec {
  const { tool } = rule;
  return rule.kind === 'check'
    ? { kind: 'check', tool, needs: rule.needs, argument: rule.argument }
    : { kind: 'prefetch', tool, arguments: rule.arguments, after: rule.after };
}

export const checkFields = { tool: identifier, needs: identifier, argument: identifier.optional() };

export const ruleSpecSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('check'), ...checkFields }),
  z.strictObject({
    kind: z.literal('prefetch'),
    tool: identifier,
    arguments: argumentSources,
    after: z.array(z.array(identifier).min(1).max(8)).max(32).optional(),
  }),
]);
