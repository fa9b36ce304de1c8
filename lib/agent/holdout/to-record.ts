import { LIMITS } from '../../model/limits.js';
import type { AdvisedCall, Draw, RunRecord } from '../../model/run-record.js';
import type { Step } from '../../model/step.js';
import type { Outline } from '../steps/outline.js';
import type { LoggedAdvice } from '../turn/advice-log.js';

const MOST_TOKENS = 2 ** 31 - 1;

/** What one call of an agent adds to its run's record. */
export interface TurnRecord {
  outline?: Outline;
  advice?: LoggedAdvice[];
  tokens?: number;
  durationMs?: number;
  errored?: boolean;
}

export function toRecord(draw: Draw | undefined, turns: TurnRecord[]): RunRecord {
  const outline = turns.flatMap((turn) => turn.outline ?? []);
  const advice: AdvisedCall[] = [];
  let stepsBefore = 0;
  for (const turn of turns) {
    for (const { advised, ...entry } of turn.advice ?? []) {
      const afterSteps = stepsBefore + entry.afterSteps;
      const followed = advised && isCalledNext(advised, outline, afterSteps);
      advice.push({ ...entry, afterSteps, followed });
    }
    stepsBefore += turn.outline?.flat().length ?? 0;
  }

  const steps = outline.flat().map(({ arguments: _, ...step }) => step);
  const tokens = sumOfKnown(turns.map((turn) => turn.tokens));
  return {
    draw,
    steps: steps.slice(0, LIMITS.recordEntries),
    advice: advice.slice(0, LIMITS.recordEntries),
    tokens: tokens && Math.min(Math.round(tokens), MOST_TOKENS),
    durationMs: sumOfKnown(turns.map((turn) => turn.durationMs)),
    errored: turns.at(-1)?.errored,
  };
}

/** The model may ask the user something first, or call other tools beside the advised one. */
function isCalledNext(advised: Step, outline: Outline, afterSteps: number) {
  let made = 0;
  const calls = outline.find(({ length }) => (made += length) > afterSteps) ?? [];
  return calls.some(
    ({ tool, stepName }) => tool === advised.tool && (advised.stepName ?? stepName) === stepName,
  );
}

/** A provider may report no usage, or NaN. */
export function sumOfKnown(values: (number | undefined)[]): number | undefined {
  const known = values.filter((value): value is number => Number.isFinite(value) && value! >= 0);
  return known.length > 0 ? known.reduce((sum, value) => sum + value) : undefined;
}
