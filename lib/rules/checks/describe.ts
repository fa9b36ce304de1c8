import type { CheckSpec, Rule } from '../../model/rule.js';
import type { CheckEvidence } from './learn.js';

export type Check = CheckSpec & Pick<Rule, 'approved' | 'evidence'>;

export function describeCheck(check: Check): string {
  return [requirementOf(check), evidenceOf(check) ?? []].flat().join(' ');
}

export function requirementOf({ tool, needs, argument }: CheckSpec): string {
  const same = argument === undefined ? '' : `, for the same ${argument}`;
  return `${tool} needs a successful call of ${needs} first${same}.`;
}

export function evidenceOf({ evidence }: Check): string | undefined {
  if (!evidence) return undefined;
  const { kept, skippedAndSucceeded, skippedAndFailed } = evidence as CheckEvidence;
  const [succeeded, skipped] = [kept + skippedAndSucceeded, skippedAndFailed + skippedAndSucceeded];
  return `${kept} of ${succeeded} successful runs did that, and ${skippedAndFailed} of the ${skipped} runs that did not failed.`;
}
