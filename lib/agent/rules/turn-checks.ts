import type { Rule } from '../../model/rule.js';
import type { Check } from '../../rules/checks/describe.js';
import { holdText } from '../../rules/checks/hold.js';
import type { StepOptions, ToolCall } from '../../transcript/transcript.js';
import { markFailures } from '../steps/outline.js';

/** Decides which of a turn's calls are held. */
export class TurnChecks {
  private readonly checks: Check[];

  /** `earlier` are the calls of the turns before this one. */
  constructor(
    rules: Rule[],
    private readonly earlier: ToolCall[],
    private readonly settings: StepOptions & { checks: boolean },
  ) {
    this.checks = rules.flatMap((rule) =>
      rule.kind === 'check' && (rule.approved || settings.checks) ? rule : [],
    );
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
