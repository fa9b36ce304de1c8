import type { Advice } from '../../advice/advice.types.js';
import { partOf } from '../../advice/parts.js';
import { toolsOf } from '../../model/graph.js';
import { LIMITS } from '../../model/limits.js';
import type { AdvisedCall, RecordedAdvice } from '../../model/run-record.js';
import type { Step } from '../../model/step.js';
import { successfulCalls } from '../steps/outline.js';
import type { Outline } from '../steps/outline.js';

/** Whether it was followed is known only once the run has gone on. */
export interface LoggedAdvice extends Omit<AdvisedCall, 'followed'> {
  advised?: Step;
}

/** Applies a run's draw to its advice, and notes what the model was and was not told. */
export class AdviceLog {
  readonly entries: LoggedAdvice[] = [];

  /** Gives the part of the advice to show, after the steps of the `earlier` turns and its `own`. */
  admit(
    advice: Advice,
    { earlier, own }: Record<'earlier' | 'own', Outline>,
    isWithheld: boolean,
  ): Advice {
    const shown = isWithheld ? partOf(advice, 'written') : advice;
    const entry = {
      afterSteps: own.flat().length,
      shown: withoutText(shown),
      withheld: isWithheld ? withoutText(partOf(advice, 'learned')) : undefined,
      advised: advisedStep(advice, successfulCalls([...earlier, ...own]).flat()),
    };
    if (entry.shown ?? entry.withheld) this.entries.push(entry);
    return shown;
  }
}

function withoutText({ procedures, next, lessons }: Advice): RecordedAdvice | undefined {
  if (procedures.length + next.length + lessons.length === 0) return undefined;
  const first = <T>(items: T[]) => items.slice(0, LIMITS.recordedAdviceItems);
  return {
    procedures: first(procedures).map(({ reasonlet }) => reasonlet.id),
    next: first(next).map(({ tool, stepName, confidence, runs }) => ({
      tool,
      stepName,
      confidence,
      runs,
    })),
    lessons: first(lessons).map(({ id }) => id),
  };
}

/** The likeliest next step, or else the first tool of the best procedure that is still to call. */
function advisedStep({ procedures: [best], next: [likeliest] }: Advice, done: Step[]) {
  if (likeliest) return { tool: likeliest.tool, stepName: likeliest.stepName };
  const isToCall = (tool: string) => !done.some((step) => step.tool === tool);
  const tool = best && toolsOf(best.reasonlet.graph).find(isToCall);
  return tool === undefined ? undefined : { tool };
}
