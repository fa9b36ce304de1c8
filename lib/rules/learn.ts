import type { LearnedRule } from '../model/rule.js';
import { learnChecks } from './checks/learn.js';
import type { RunFacts } from './observe.js';
import { learnLookUps } from './prefetch/learn.js';
import type { Sample } from './samples.js';

/**
 * Gives the rules that these runs support, and the runs that may count again later. Give the newest
 * first. Ask `textOf` only for a hash that three subjects share, since its text is then stored.
 */
export async function learnRules<S extends Sample<RunFacts>>(
  samples: S[],
  textOf: (hash: string) => string | undefined,
): Promise<{ rules: LearnedRule[]; wanted: S[] }> {
  const { checks, wanted } = learnChecks(samples);
  const { lookUps, wanted: traced } = await learnLookUps(samples, textOf);
  return { rules: [...checks, ...lookUps], wanted: [...wanted, ...traced] };
}
