import type { Advice } from '../../advice/advice.types.js';
import { keyOf, stepOf } from '../../model/step.js';
import type { Step } from '../../model/step.js';
import type { Agreement, BacktestReport, ConfidenceBand } from './backtest.types.js';
import type { LastToolBaseline } from './last-tool.js';

const BANDS = 10;

/** A model call of a held-out conversation, without anyone's words. */
export interface ScoredCall {
  advice: Advice;
  addedCharacters: number;
  /** Its steps that worked, less immediate repeats. */
  steps: Step[];
  /** For each of its calls that failed, the lesson that memory has on that error. */
  errors: { lessonId: string | undefined }[];
}

const shareOf = (part: number, whole: number) => (whole === 0 ? null : part / whole);

/** Counts advice and steps of the tools that `counts` accepts. */
class AgreementTally {
  private readonly totals = { advised: 0, right: 0, steps: 0, foreseen: 0 };

  constructor(private readonly counts: (step: Step) => boolean) {}

  add(advised: Step | undefined, isRight: boolean, made: Step[]): void {
    const { totals } = this;
    const steps = made.filter(this.counts).length;
    totals.steps += steps;
    if (!advised || !this.counts(advised)) return;
    totals.advised++;
    if (!isRight) return;
    totals.right++;
    totals.foreseen += steps;
  }

  get agreement(): Agreement {
    const { advised, right, steps, foreseen } = this.totals;
    return { advised, right: shareOf(right, advised), steps, foreseen: shareOf(foreseen, steps) };
  }
}

/** Adds up how advice did, in memory that does not grow with the log. */
export class Scorecard {
  private readonly tallies: Record<'memory' | 'lastTool', AgreementTally>[];
  private readonly bands = Array.from({ length: BANDS }, () => ({ cases: 0, stated: 0, right: 0 }));
  private readonly errors = { all: 0, withLesson: 0, warned: 0 };
  private readonly requests = { all: 0, lessons: 0 };
  /** How many requests had each number of characters added. */
  private readonly lengths = new Map<number, number>();

  constructor(changingTools: string[] | undefined) {
    const isChanging = ({ tool, stepName = tool }: Step) =>
      changingTools!.includes(tool) || changingTools!.includes(stepName);
    this.tallies = [() => true, ...(changingTools ? [isChanging] : [])].map((counts) => ({
      memory: new AgreementTally(counts),
      lastTool: new AgreementTally(counts),
    }));
  }

  addRequests(calls: ScoredCall[]): void {
    for (const { advice, addedCharacters: length, errors } of calls) {
      this.requests.all++;
      this.requests.lessons += advice.lessons.length;
      if (length > 0) this.lengths.set(length, (this.lengths.get(length) ?? 0) + 1);
      for (const { lessonId } of errors) {
        this.errors.all++;
        if (lessonId) this.errors.withLesson++;
        if (advice.lessons.some(({ id }) => id === lessonId)) this.errors.warned++;
      }
    }
  }

  /** Only a run that succeeded shows what the right step was. */
  addSuccess(calls: ScoredCall[], baseline: LastToolBaseline): void {
    const done: Step[] = [];
    for (const [index, { advice, steps }] of calls.entries()) {
      // Any of several parallel calls is the next one.
      const next = calls.find((call, at) => at >= index && call.steps.length > 0)?.steps ?? [];
      const isRight = (advised: Step | undefined) => next.some((step) => isTaken(advised, step));
      const advised = { memory: advisedStep(advice, done), lastTool: baseline.advise(done.at(-1)) };
      for (const { memory, lastTool } of this.tallies) {
        memory.add(advised.memory, isRight(advised.memory), steps);
        lastTool.add(advised.lastTool, isRight(advised.lastTool), steps);
      }
      const [first] = advice.next;
      if (first) this.addConfidence(first.confidence, isRight(first));
      done.push(...steps);
    }
  }

  get figures(): Pick<
    BacktestReport,
    'allTools' | 'changingTools' | 'confidence' | 'toolErrors' | 'requests'
  > {
    const { errors, requests } = this;
    const [allTools, changingTools] = this.tallies.map(({ memory, lastTool }) => ({
      memory: memory.agreement,
      lastTool: lastTool.agreement,
    }));
    return {
      allTools: allTools!,
      changingTools,
      confidence: this.confidence,
      toolErrors: { ...errors, warnedShareOfAll: shareOf(errors.warned, errors.all) },
      requests: {
        all: requests.all,
        meanLessons: shareOf(requests.lessons, requests.all),
        ...this.characters,
      },
    };
  }

  private addConfidence(confidence: number, isRight: boolean): void {
    const band = this.bands[Math.min(Math.floor(confidence * BANDS), BANDS - 1)]!;
    band.cases++;
    band.stated += confidence;
    if (isRight) band.right++;
  }

  private get confidence(): ConfidenceBand[] {
    return this.bands
      .map(({ cases, stated, right }, index) => ({
        from: index / BANDS,
        to: (index + 1) / BANDS,
        cases,
        stated: stated / cases,
        observed: right / cases,
      }))
      .filter(({ cases }) => cases > 0);
  }

  private get characters() {
    const lengths = [...this.lengths].sort(([a], [b]) => a - b);
    const withText = lengths.reduce((sum, [, requests]) => sum + requests, 0);
    let seen = 0;
    const median = lengths.find(([, requests]) => (seen += requests) > withText / 2);
    return {
      withText,
      medianCharacters: median?.[0] ?? 0,
      mostCharacters: lengths.at(-1)?.[0] ?? 0,
    };
  }
}

/** The likeliest next step, or else the first procedure's first step that has yet to work. */
function advisedStep({ next: [likeliest], procedures: [first] }: Advice, done: Step[]) {
  const steps = first?.reasonlet.graph.nodes.flatMap((node) => stepOf(node) ?? []);
  return likeliest ?? steps?.find((step) => !done.some((taken) => isTaken(step, taken)));
}

function isTaken(advised: Step | undefined, taken: Step): boolean {
  return advised !== undefined && keyOf(advised) === keyOf(taken);
}
