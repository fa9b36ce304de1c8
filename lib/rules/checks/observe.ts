import type { DeclaredTools, ToolCall } from '../../transcript/transcript.js';
import { Prerequisites, valueOf } from './prerequisites.js';

/** Bounds a run's facts, which grow with the square of this. */
const MOST_TOOLS = 24;

/** What came before every call of one tool in a run. */
export interface CallOrder {
  tool: string;
  /** Its arguments that had a value to compare. */
  passed: string[];
  /** The tools that had succeeded, each with those of `passed` whose value it had too. */
  after: [tool: string, same: string[]][];
  /** Tools that memory called, so the run does not show whether the model would have. */
  prefetched?: string[];
  /** Memory held a call of it, so the run does not show that the model keeps to the order. */
  wasHeld?: true;
}

/** Takes responses whose calls have `failed` set. The `earlier` ones count only as prerequisites. */
export function observeOrder(
  earlier: ToolCall[][],
  own: ToolCall[][],
  tools: DeclaredTools,
): CallOrder[] {
  const done = new Prerequisites();
  const orders = new Map<string, CallOrder>();
  const all = [...earlier, ...own].flat();
  const toolsOf = (mark: 'held' | 'prefetched') =>
    new Set(all.filter((call) => call[mark]).map(({ tool }) => tool));
  const [held, prefetched] = [toolsOf('held'), toolsOf('prefetched')];

  for (const call of earlier.flat()) done.add(call);
  for (const calls of own) {
    for (const call of calls) {
      if (call.held || call.prefetched || call.refused) continue;
      const before = orders.get(call.tool);
      if (before || orders.size < MOST_TOOLS) {
        orders.set(call.tool, orderOf(call, done, tools[call.tool]!, before));
      }
    }
    for (const call of calls) done.add(call);
  }
  return Array.from(orders.values(), (order) => ({
    ...order,
    prefetched: prefetched.size > 0 ? [...prefetched] : undefined,
    wasHeld: held.has(order.tool) || undefined,
  }));
}

function orderOf(
  call: ToolCall,
  done: Prerequisites,
  declared: readonly string[],
  before: CallOrder | undefined,
): CallOrder {
  const { tool } = call;
  const passed = before?.passed ?? declared.filter((name) => valueOf(call, name) !== undefined);
  const candidates =
    before?.after ??
    done.tools
      .filter((other) => other !== tool)
      .slice(-MOST_TOOLS)
      .map((other): [string, string[]] => [other, passed]);
  const after = candidates.map(([needs, same]): [string, string[]] => [
    needs,
    same.filter((argument) => done.areMet(call, { needs, argument })),
  ]);
  return { tool, passed, after };
}
