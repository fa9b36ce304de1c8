import type { Rule } from '../../model/rule.js';
import { LookUpPlanner } from '../../rules/prefetch/plan.js';
import type { LookUp } from '../../rules/prefetch/plan.js';
import type { TracedConversation } from '../../rules/prefetch/tracer.js';
import type { StepOptions, ToolCall } from '../../transcript/transcript.js';
import type { RunInput } from '../agent.types.js';
import { toFraction } from '../holdout/draw.js';
import { markFailures } from '../steps/outline.js';

/** Only a conversation without prefetch shows whether the agent would make a look-up itself. */
const SHARE_WITHOUT_PREFETCH = 0.05;

type Settings = StepOptions & { prefetch: readonly string[] };

/**
 * Whether a conversation is one of those without prefetch. All its turns must agree, on any replica.
 * With no task, it is known by its messages up to the first that may hold an id.
 */
export function goesWithoutPrefetch(
  { task, subjectId }: Pick<RunInput, 'task' | 'subjectId'>,
  messages: string[],
): boolean {
  const firstWithId = messages.findIndex((message) => /[\d@]/.test(message));
  const opening = firstWithId === -1 ? messages : messages.slice(0, firstWithId + 1);
  return toFraction(['prefetch', task ?? [subjectId, opening]]) < SHARE_WITHOUT_PREFETCH;
}

/** Decides which look-ups memory makes in a turn. */
export class TurnPrefetch {
  private readonly planner: LookUpPlanner | undefined;
  private responsesRead = 0;

  /** `history` holds the turns before the user's latest `message`. */
  constructor(
    rules: Rule[],
    history: TracedConversation,
    message: string,
    private readonly settings: Settings,
  ) {
    const { prefetch, ignoreTools = [] } = settings;
    const listed = rules.flatMap((rule) =>
      rule.kind === 'prefetch' && prefetch.includes(rule.tool) && !ignoreTools.includes(rule.tool)
        ? rule
        : [],
    );
    if (listed.length === 0) return;
    const turns = history.turns.map(({ question, steps = [] }) => ({
      question,
      steps: this.asLearned(steps),
    }));
    this.planner = new LookUpPlanner(listed, { ...history, turns }, message);
  }

  next(steps: ToolCall[][], isAllowed: (lookUp: LookUp) => boolean): LookUp[] {
    if (!this.planner) return [];
    for (const calls of this.asLearned(steps.slice(this.responsesRead))) {
      this.planner.addResponse(calls);
      this.responsesRead++;
    }
    return this.planner.next(isAllowed);
  }

  private asLearned(steps: ToolCall[][]): ToolCall[][] {
    const { ignoreTools = [] } = this.settings;
    const kept = steps.map((calls) => calls.filter(({ tool }) => !ignoreTools.includes(tool)));
    return markFailures(kept, this.settings);
  }
}
