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
