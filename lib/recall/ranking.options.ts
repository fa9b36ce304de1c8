export interface RankingOptions {
  /** The weight of a run with only the agent's verdict, 0 to 1. A judged one has 1. Default 0.5. */
  agentWeight?: number;
  /** The success rate assumed of a new procedure, 0.01 to 0.99. Default 0.5. */
  prior?: number;
  /** How many judged runs that assumption counts for, 0.1 to 1,000. Default 5. */
  priorRuns?: number;
  /**
   * What certain failure costs, in units of relevance. At 0, only relevance orders what is not
   * broken. Default 0.7.
   */
  reliabilityWeight?: number;
  /** The default of `recall`'s `minSimilarity`, as a cosine. Without it, one that suits the model. */
  minSimilarity?: number;
  /** The model's cosine for unrelated questions. Without it, sample sentences are embedded once. */
  unrelatedSimilarity?: number;
}

export const DEFAULT_WEIGHTS = {
  agentWeight: 0.5,
  prior: 0.5,
  priorRuns: 5,
  reliabilityWeight: 0.7,
} satisfies RankingOptions;

export type Weights = typeof DEFAULT_WEIGHTS;
