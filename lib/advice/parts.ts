import type { Match } from '../recall/recall.types.js';
import type { Advice } from './advice.types.js';

/** People wrote it, or put it in force. */
export const isDefined = ({ reasonlet, evidence }: Match) =>
  evidence.authored || reasonlet.definitionKey !== undefined;

/** What people wrote, or what memory learned. The holdout withholds only the second. */
export function partOf(
  { procedures, next, lessons, checks }: Advice,
  part: 'written' | 'learned',
): Advice {
  const isWritten = part === 'written';
  return {
    procedures: procedures.filter((match) => isDefined(match) === isWritten),
    next: isWritten ? [] : next,
    lessons: lessons.filter(({ origin }) => (origin === 'person') === isWritten),
    ...(checks && { checks: checks.filter(({ approved }) => approved === isWritten) }),
  };
}

/** Leaves out the instructions if the model has them, from advice that these procedures led. */
export function withoutRepeats(advice: Advice, earlierBest: (string | undefined)[]): Advice {
  const [best, ...others] = advice.procedures;
  if (!best || !earlierBest.includes(best.reasonlet.id)) return advice;
  const reasonlet = { ...best.reasonlet, instructions: undefined };
  return { ...advice, procedures: [{ ...best, reasonlet }, ...others] };
}
