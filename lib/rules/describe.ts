import type { Rule } from '../model/rule.js';
import { describeCheck } from './checks/describe.js';
import { describePrefetch } from './prefetch/describe.js';

/** What a rule does and on what evidence, in plain words. */
export function describeRule(rule: Rule): string {
  return rule.kind === 'check' ? describeCheck(rule) : describePrefetch(rule);
}
