import type { Advice } from '../../advice/advice.types.js';
import { keyOf } from '../../model/step.js';
import type { Step } from '../../model/step.js';
import type { Agreement, BacktestReport, ConfidenceBand } from './backtest.types.js';
import type { LastToolBaseline } from './last-tool.js';
import type { ModelResponse } from './responses.js';

const BANDS = 10;

/** A model call of a held-out conversation, without anyone's words. */
export interface ScoredCall extends ModelResponse {
  advice: Advice;
  addedCharacters: number;
  isHeld: boolean;
  /** For each of its calls that failed, the lesson that memory has on that error. */
  errors: { lessonId: string | undefined }[];
}

const shareOf = (part: number, whole: number) => (whole === 0 ? null : part / whole);

/** Counts advice and steps of the tools that `counts` accepts. */
class AgreementTally {
  private readonly totals = { advised: 0, right: 0, steps: 0 };

  constructor(private readonly counts: (step: Step) => boolean) {}

  add(advised: Step | undefined, { newSteps }: ModelResponse): void {
    const { totals } = this;
    totals.steps += [...newSteps.values()].filter(this.counts).length;
    if (!advised || !this.counts(advised)) return;
    totals.advised++;
    if (newSteps.has(keyOf(advised))) totals.right++;
  }

  get agreement(): Agreement {
    const { advised, right, steps } = this.totals;
    return { advised, right: shareOf(right, advised), steps, foreseen: shareOf(right, steps) };
  }
}

/** Adds up how advice did, in memory that does not grow with the log. */
export class Scorecard {
  private readonly tallies: Record<'memory' | 'lastTool', AgreementTally>[];
  private readonly bands = Array.from({ length: BANDS }, () => ({ cases: 0, stated: 0, right: 0 }));
  private readonly errors = { all: 0, withLesson: 0, warned: 0 };
  private readonly held = { failed: { runs: 0, held: 0 }, succeeded: { runs: 0, held: 0 } };
  private readonly requests = { all: 0, lessons: 0, withLessons: 0 };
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
      if (advice.lessons.length > 0) this.requests.withLessons++;
      if (length > 0) this.lengths.set(length, (this.lengths.get(length) ?? 0) + 1);
      for (const { lessonId } of errors) {
        this.errors.all++;
        if (lessonId) this.errors.withLesson++;
        if (advice.lessons.some(({ id }) => id === lessonId)) this.errors.warned++;
      }
    }
  }

  addHolds(calls: ScoredCall[], success: boolean): void {
    const alike = this.held[success ? 'succeeded' : 'failed'];
    alike.runs++;
    if (calls.some(({ isHeld }) => isHeld)) alike.held++;
  }

  /** Only a run that succeeded shows what the right step was. */
  addSuccess(calls: ScoredCall[], baseline: LastToolBaseline): void {
    for (const call of calls.filter(({ isAside }) => !isAside)) {
      const [likeliest] = call.advice.next;
      for (const { memory, lastTool } of this.tallies) {
        memory.add(likeliest, call);
        lastTool.add(baseline.advise(call), call);
      }
      if (likeliest) this.addConfidence(likeliest.confidence, call.newSteps.has(keyOf(likeliest)));
    }
  }

  get figures(): Pick<
    BacktestReport,
    'allTools' | 'changingTools' | 'confidence' | 'checks' | 'toolErrors' | 'requests'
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
      checks: this.held,
      toolErrors: { ...errors, warnedShareOfAll: shareOf(errors.warned, errors.all) },
      requests: {
        all: requests.all,
        withLessons: requests.withLessons,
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
