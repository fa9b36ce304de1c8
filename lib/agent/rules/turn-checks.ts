import type { AdvisedCheck } from '../../advice/advice.types.js';
import type { Rule } from '../../model/rule.js';
import type { Check } from '../../rules/checks/describe.js';
import { describeCheck, requirementOf } from '../../rules/checks/describe.js';
import { holdText } from '../../rules/checks/hold.js';
import { hasSucceeded } from '../../transcript/transcript.js';
import type { DeclaredTools, StepOptions, ToolCall } from '../../transcript/transcript.js';
import { markFailures } from '../steps/outline.js';
import type { Outline } from '../steps/outline.js';

function checksAmong(rules: Rule[], settings: { checks: boolean }) {
  return rules.flatMap((rule) =>
    rule.kind === 'check' && (rule.approved || settings.checks) ? rule : [],
  );
}

/**
 * The checks on tools whose calls cannot be held. People's come first, and stay through the turn. A
 * learned one goes once the tool that it needs has succeeded.
 */
export function checksToAdvise(
  rules: Rule[],
  agent: { tools: DeclaredTools; activeTools?: string[]; uncheckedTools?: string[] },
  done: Outline,
  settings: { checks: boolean },
): AdvisedCheck[] {
  const { tools, activeTools = Object.keys(tools), uncheckedTools = [] } = agent;
  const succeeded = new Set(done.flat().flatMap((call) => (hasSucceeded(call) ? call.tool : [])));
  return checksAmong(rules, settings)
    .filter(({ tool, needs }) => uncheckedTools.includes(tool) && activeTools.includes(needs))
    .filter(({ approved, needs }) => approved || !succeeded.has(needs))
    .sort((a, b) => Number(b.approved) - Number(a.approved))
    .map(({ id, approved, ...check }) => {
      const text = approved ? requirementOf(check) : describeCheck({ ...check, approved });
      return { id, approved, text };
    });
}

/** Decides which of a turn's calls are held. */
export class TurnChecks {
  private readonly checks: Check[];

  /** `earlier` are the calls of the turns before this one. If they lack some, any check holds only once. */
  constructor(
    rules: Rule[],
    private readonly earlier: ToolCall[],
    private readonly settings: StepOptions & { checks: boolean },
    isWhole: boolean,
  ) {
    const checks = checksAmong(rules, settings);
    this.checks = isWhole ? checks : checks.map((check) => ({ ...check, approved: false }));
  }

  /** A check applies only where the agent has both of its tools. */
  holdText(call: ToolCall, steps: ToolCall[][], tools: readonly string[]): string | undefined {
    const checks = this.checks.filter(
      ({ tool, needs }) => tool === call.tool && tools.includes(needs),
    );
    if (checks.length === 0) return undefined;
    const relevant = new Set(checks.flatMap(({ tool, needs }) => [tool, needs]));
    const made = [...this.earlier, ...steps.flat()].filter(({ tool }) => relevant.has(tool));
    return holdText(call, checks, markFailures([made], this.settings)[0]!);
  }
}
