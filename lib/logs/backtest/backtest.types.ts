/** How advice agreed with the held-out runs that succeeded. A share of nothing is null. */
export interface Agreement {
  /** The model calls that were advised a step. */
  advised: number;
  /** The share of those in which the step advised first was made, and worked. */
  right: number | null;
  /** The steps that worked, less immediate repeats. */
  steps: number;
  /** The share of those that the model call which made them had been advised. */
  foreseen: number | null;
}

export interface Comparison {
  memory: Agreement;
  /** What most often followed the last tool. */
  lastTool: Agreement;
}

export interface ConfidenceBand {
  from: number;
  to: number;
  cases: number;
  /** The mean confidence of the first advised step. */
  stated: number;
  /** The share of those steps that were right. */
  observed: number;
}

/** What prefetch would have done in the held-out runs, whatever their verdict. */
export interface PrefetchFigures {
  /** As recorded, with those that only answered. */
  modelCalls: number;
  /** Those that only called the tried tools, which is the most that could be saved. */
  onlyLookUps: number;
  /** Those whose calls memory had all made, with no change in between. */
  saved: number;
  lookUps: number;
  /** The look-ups that the recorded agent made too. */
  used: number;
  /** In the characters of all requests, as a share. Below 0, there are fewer. */
  inputChange: number | null;
  byTool: { tool: string; lookUps: number; used: number }[];
}

export interface ShownLookUps {
  lookUps: { tool: string; input: unknown; used: boolean }[];
  /** They are all that the model went on to call, so its call would not have been needed. */
  saved: boolean;
}

/** A recorded model call, with what memory would have done and said before it. */
export interface ShownModelCall extends ShownLookUps {
  text: string | undefined;
  /** `hold` is what a check would have returned in a call's place. */
  calls: { tool: string; input: unknown; output: unknown; failed: boolean; hold?: string }[];
}

export interface ShownConversation {
  place: string;
  success: boolean;
  turns: { question: string; modelCalls: ShownModelCall[]; answer: string }[];
}

export interface BacktestReport {
  conversations: number;
  succeeded: number;
  tasks: number;
  folds: number;
  prefetch: PrefetchFigures;
  /** The tried tools whose look-ups were mostly used. Only their owner knows if they are safe to list. */
  suggestedPrefetch: string[];
  /** The checks, and the look-ups of the tried tools, that most folds learned, in plain words. */
  rules: string[];
  allTools: Comparison;
  /** For the tools that `changingTools` names. */
  changingTools?: Comparison;
  /** Lets settings be chosen on some folds, and checked on the others. */
  byFold: Pick<BacktestReport, 'prefetch' | 'allTools' | 'changingTools'>[];
  confidence: ConfidenceBand[];
  /** The held-out runs, and those of them in which a check would have held a call. */
  checks: Record<'failed' | 'succeeded', { runs: number; held: number }>;
  /** Of all held-out conversations, as is `requests`. */
  toolErrors: {
    all: number;
    /** The other folds had made a lesson of the same error. */
    withLesson: number;
    /** That lesson was in the request of the model call that met the error. */
    warned: number;
    warnedShareOfAll: number | null;
  };
  requests: {
    all: number;
    withLessons: number;
    meanLessons: number | null;
    /** Requests that memory added text to. */
    withText: number;
    /** The characters added to those. */
    medianCharacters: number;
    mostCharacters: number;
  };
  /** The log's first conversations, as many as `show` asks for. */
  shown: ShownConversation[];
  note: string;
}
