import type { Turn } from '../../transcript/transcript.js';
import type { Outline } from '../steps/outline.js';

/**
 * The turns before this one. If the history lacks calls that the task has seen, as when it was trimmed,
 * the task's own come first. Those have no values, so a check goes by the names of their tools.
 */
export function completedHistory(history: Turn[], ofTask: Outline): Turn[] {
  const shown = new Map<string, number>();
  for (const { tool } of history.flatMap(({ steps = [] }) => steps.flat())) {
    shown.set(tool, (shown.get(tool) ?? 0) + 1);
  }
  // Trimming takes the oldest calls, so the history's stand for the latest of each tool.
  const isMissing = ({ tool }: { tool: string }) =>
    shown.set(tool, (shown.get(tool) ?? 0) - 1).get(tool)! < 0;
  const steps = ofTask
    .toReversed()
    .map((calls) =>
      calls.filter(isMissing).map(({ tool, failed, negative }) => ({ tool, failed, negative })),
    )
    .filter((calls) => calls.length > 0)
    .reverse();
  return steps.length > 0 ? [{ question: '', steps }, ...history] : history;
}
