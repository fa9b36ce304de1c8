import { choiceOf } from '../route.js';
import { useShell } from '../shell.js';

export const PERIODS = { month: 'Last 30 days', week: 'Last 7 days', quarter: 'Last 90 days' };
const DAYS: Record<keyof typeof PERIODS, number> = { month: 30, week: 7, quarter: 90 };

/** The period in the address. It begins at the viewer's midnight, so that days are theirs. */
export function usePeriod(): { since: string; length: number } {
  const length = DAYS[choiceOf(PERIODS, useShell().route.params.period) ?? 'month'];
  const now = new Date();
  const start = new Date(now.getFullYear(), now.getMonth(), now.getDate() - length + 1);
  return { since: start.toISOString(), length };
}
