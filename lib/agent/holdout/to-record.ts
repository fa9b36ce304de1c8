import { LIMITS } from '../../model/limits.js';
import type { AdvisedCall, Draw, HeldCall, RunRecord } from '../../model/run-record.js';
import type { Step } from '../../model/step.js';
import type { DeclaredTools, StepOptions, ToolCall } from '../../transcript/transcript.js';
import type { Outline } from '../steps/outline.js';
import { isDeclared, markFailures, toOutline } from '../steps/outline.js';
import type { LoggedAdvice } from '../turn/advice-log.js';

const MOST_TOKENS = 2 ** 31 - 1;

/** What one call of an agent adds to its run's record. */
export interface TurnRecord {
  outline?: Outline;
  advice?: LoggedAdvice[];
  held?: HeldCall[];
  modelCalls?: number;
  tokens?: number;
  durationMs?: number;
  errored?: boolean;
}

/** What a turn's responses add to the record. */
export function recordOfSteps(
  responses: ToolCall[][],
  tools: DeclaredTools,
  options: StepOptions,
): Pick<TurnRecord, 'held'> & { outline: Outline } {
  const outline: Outline = [];
  const held: HeldCall[] = [];
  let afterSteps = 0;
  for (const calls of markFailures(responses, options)) {
    for (const call of calls) {
      if (call.held && isDeclared(call, tools, options)) held.push({ tool: call.tool, afterSteps });
    }
    const steps = toOutline([calls], tools, options);
    outline.push(...steps);
    afterSteps += steps.flat().length;
  }
  return { outline, held: held.length > 0 ? held : undefined };
}

/** A hand-driven run may have no entry for its last response, in which the model only answered. */
export function countModelCalls(responses: ToolCall[][], answer: string | undefined): number {
  const own = responses.filter((calls) => !calls.some(({ prefetched }) => prefetched));
  return own.length + (answer && responses.at(-1)?.length !== 0 ? 1 : 0);
}

export function toRecord(draw: Draw | undefined, turns: TurnRecord[]): RunRecord {
  const outline = turns.flatMap((turn) => turn.outline ?? []);
  const advice: AdvisedCall[] = [];
  const held: HeldCall[] = [];
  let stepsBefore = 0;
  for (const turn of turns) {
    for (const { advised, ...entry } of turn.advice ?? []) {
      const afterSteps = stepsBefore + entry.afterSteps;
      const followed = advised && isCalledNext(advised, outline, afterSteps);
      advice.push({ ...entry, afterSteps, followed });
    }
    for (const call of turn.held ?? []) {
      held.push({ ...call, afterSteps: stepsBefore + call.afterSteps });
    }
    stepsBefore += turn.outline?.flat().length ?? 0;
  }

  const steps = outline.flat().map(({ arguments: _, negative: __, ...step }) => step);
  const tokens = sumOfKnown(turns.map((turn) => turn.tokens));
  return {
    draw,
    steps: steps.slice(0, LIMITS.recordEntries),
    advice: advice.slice(0, LIMITS.recordEntries),
    held: held.length > 0 ? held.slice(0, LIMITS.recordEntries) : undefined,
    modelCalls: sumOfKnown(turns.map((turn) => turn.modelCalls)),
    tokens: tokens && Math.min(Math.round(tokens), MOST_TOKENS),
    durationMs: sumOfKnown(turns.map((turn) => turn.durationMs)),
    errored: turns.at(-1)?.errored,
  };
}

/** The model may ask the user something first, or call other tools beside the advised one. */
function isCalledNext(advised: Step, outline: Outline, afterSteps: number) {
  let made = 0;
  const calls =
    outline.find(
      (response) => (made += response.length) > afterSteps && !response[0]!.prefetched,
    ) ?? [];
  return calls.some(
    ({ tool, stepName }) => tool === advised.tool && (advised.stepName ?? stepName) === stepName,
  );
}

/** A provider may report no usage, or NaN. */
export function sumOfKnown(values: (number | undefined)[]): number | undefined {
  const known = values.filter((value): value is number => Number.isFinite(value) && value! >= 0);
  return known.length > 0 ? known.reduce((sum, value) => sum + value) : undefined;
}
