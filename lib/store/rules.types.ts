import type { JsonObject } from '../model/json.js';
import type { CheckSpec, LearnedRule, Rule, RuleSpec, RuleStatus } from '../model/rule.js';
import type { PageInput, ScopeRef } from './store.types.js';

export type AddCheckInput = ScopeRef & Omit<CheckSpec, 'kind'>;

export interface RulesQuery extends ScopeRef, PageInput {
  kind?: Rule['kind'];
  status?: RuleStatus;
  tool?: string;
}

export type ListedRule = Rule & {
  /** What it does and on what evidence, in a sentence or two. */
  description: string;
  createdAt: Date;
};

export interface RuleDecisionInput extends ScopeRef {
  ruleId: string;
  /** What the person saw. If that has changed, nothing is done and the error has `detail.stale`. */
  expected?: { status: RuleStatus };
}

/** What a finished run left for learning rules. */
export interface StoredFacts {
  executionId: string;
  subjectId?: string;
  success?: boolean;
  /** Otherwise it counts only towards rules that wait for review. */
  trusted: boolean;
  facts: JsonObject;
}

export interface RuleSources {
  /** Newest first. */
  runs: StoredFacts[];
  /** The texts of the stored rules, by their hashes. */
  terms: Record<string, string>;
  /** The learned rules that come from a playbook, the scope's or its parent's. */
  given: RuleSpec[];
}

export interface Relearning extends ScopeRef {
  /** They replace all learned rules on which no person has decided. */
  rules: { rule: LearnedRule; trusted: boolean; terms: Record<string, string> }[];
  /** Those of the `given` rules that the runs speak against. */
  refuted: RuleSpec[];
  /** The runs that they were learned from. If one has gone since, nothing is written. */
  sourceIds: string[];
  /** Those of them whose facts no longer count, and are deleted. */
  outdatedIds: string[];
}
