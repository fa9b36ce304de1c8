import type { AgentExecutionOptionsBase } from '@mastra/core/agent';
import { isPrefetchId } from '../../agent/index.js';

type Options = Pick<
  AgentExecutionOptionsBase<unknown>,
  'maxSteps' | 'stopWhen' | 'onIterationComplete'
>;

const LISTS = ['content', 'toolCalls', 'toolResults'] as const;
type Step = Record<(typeof LISTS)[number], object[]> & { finishReason: string };
type Condition = (state: { steps: Step[] }) => boolean | PromiseLike<boolean>;

/** Mastra's limit for a call that has neither `maxSteps` nor `stopWhen`. */
const DEFAULT_MAX_STEPS = 5;
/** `maxSteps` counts every step and cannot change in mid-call, so it is raised by this much. */
const MOST_PREFETCH_STEPS = 10;

const idOf = (part: object) => ('toolCallId' in part ? String(part.toolCallId) : '');
const isPrefetch = (step: Pick<Step, 'toolCalls'>) => step.toolCalls.map(idOf).some(isPrefetchId);

export function modelStepsOf<Each extends Pick<Step, 'toolCalls'>>(steps: Each[]): Each[] {
  return steps.filter((step) => !isPrefetch(step));
}

/** Applies the host's limits to the model's own steps, and notes if one of them ends the loop. */
export class StopRules {
  /** Tells `stepCountIs(5)` from `hasToolCall('done')`: a limit holds whatever the last step called. */
  isAtLimit = false;

  private readonly heldIds = new Set<string>();
  private prefetchSteps = 0;

  constructor(
    private readonly host: Options,
    private readonly mayPrefetch: boolean,
  ) {}

  /** What replaces the host's. */
  get options(): Options {
    const { maxSteps, onIterationComplete } = this.host;
    const stopWhen: Condition = ({ steps }) => this.mustStop(steps);
    if (!this.mayPrefetch) return { stopWhen } as Options;
    return {
      stopWhen,
      maxSteps: maxSteps && maxSteps + MOST_PREFETCH_STEPS,
      onIterationComplete: onIterationComplete && this.forModelSteps(onIterationComplete),
    } as Options;
  }

  get hasRoomForPrefetch(): boolean {
    return this.mayPrefetch && this.prefetchSteps < MOST_PREFETCH_STEPS;
  }

  notePrefetch(): void {
    this.prefetchSteps++;
  }

  noteHold(callId: string): void {
    this.heldIds.add(callId);
  }

  private async mustStop(all: Step[]): Promise<boolean> {
    if (isPrefetch(all.at(-1)!)) return false;
    const { stopWhen, maxSteps = stopWhen ? undefined : DEFAULT_MAX_STEPS } = this.host;
    const steps = modelStepsOf(all).map((step) => without(step, (id) => this.heldIds.has(id)));
    const withoutLastCalls = steps.with(-1, without(steps.at(-1)!, Boolean));
    const taken = steps.filter(({ finishReason }) => finishReason !== 'retry').length;

    this.isAtLimit = Boolean(maxSteps && taken >= maxSteps);
    for (const isMet of [stopWhen ?? []].flat() as unknown as Condition[]) {
      if (!(await isMet({ steps }))) continue;
      this.isAtLimit = await isMet({ steps: withoutLastCalls });
      if (!this.isAtLimit) return true;
      break;
    }
    return this.isAtLimit;
  }

  private forModelSteps(hook: NonNullable<Options['onIterationComplete']>) {
    const { maxSteps } = this.host;
    return async (context: Parameters<typeof hook>[0]) => {
      if (context.toolCalls.some(({ id }) => isPrefetchId(id))) return undefined;
      const iteration = context.iteration - this.prefetchSteps;
      const decision = await hook({ ...context, iteration, maxIterations: maxSteps });
      // The hook can overrule `stopWhen`, but must not overrule the host's `maxSteps`.
      return maxSteps && iteration >= maxSteps ? undefined : decision;
    };
  }
}

function without(step: Step, isLeftOut: (callId: string) => boolean): Step {
  const lists = LISTS.map((name) => [name, step[name].filter((part) => !isLeftOut(idOf(part)))]);
  return { ...step, ...Object.fromEntries(lists) } as Step;
}
