import type { Advice } from '../advice/advice.types.js';
import { renderAdvice } from '../advice/prompt.js';
import { recentStepsOf } from '../model/recent-steps.js';

/**
 * The text that an agent's model would get. The console does not know which arguments an agent's
 * tools declare, so it takes those that recent runs passed.
 */
export function adviceText(advice: Advice): string | undefined {
  const inProcedures = advice.procedures.flatMap(({ reasonlet }) =>
    recentStepsOf(reasonlet).map((recent, index) => ({
      tool: reasonlet.graph.nodes[index]!.tool,
      arguments: Object.keys(recent.arguments),
    })),
  );
  const tools = new Map<string, string[]>();
  for (const { tool, arguments: names } of [...advice.next, ...inProcedures]) {
    if (tool !== undefined) tools.set(tool, [...new Set([...(tools.get(tool) ?? []), ...names])]);
  }
  return renderAdvice(advice, Object.fromEntries(tools));
}
