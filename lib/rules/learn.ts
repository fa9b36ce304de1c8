import type { LearnedRule, RuleSpec } from '../model/rule.js';
import { learnChecks, speakAgainstCheck } from './checks/learn.js';
import type { RunFacts } from './observe.js';
import { learnLookUps } from './prefetch/learn.js';
import type { Sample } from './samples.js';

/**
 * Gives the rules that these runs support, and the runs that may count again later. Give the newest
 * first. Ask `textOf` only for a hash that three subjects share, since its text is then stored.
 * It also says which of the rules that were `given`, by a playbook, these runs refute.
 * It runs on the host's event loop, which it gives back before each tool, run and rule.
 */
export async function learnRules<S extends Sample<RunFacts>>(
  samples: S[],
  textOf: (hash: string) => string | undefined,
  given: RuleSpec[] = [],
): Promise<{ rules: LearnedRule[]; refuted: RuleSpec[]; wanted: S[] }> {
  const { checks, wanted } = await learnChecks(samples);
  const {
    lookUps,
    unused,
    wanted: traced,
  } = await learnLookUps(
    samples,
    textOf,
    given.filter((rule) => rule.kind === 'prefetch'),
  );
  const needless = given.filter(
    (rule) => rule.kind === 'check' && speakAgainstCheck(samples, rule),
  );
  return {
    rules: [...checks, ...lookUps],
    refuted: [...needless, ...unused],
    wanted: [...wanted, ...traced],
  };
}
