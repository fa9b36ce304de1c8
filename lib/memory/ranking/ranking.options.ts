export interface RankingOptions {
  /** What a run with only the agent's verdict counts for, beside a judged one. Default 0.5. */
  agentWeight?: number;
  /** The success rate assumed of a new procedure. Default 0.5. */
  prior?: number;
  /** How many judged runs that assumption counts for. Default 5. */
  priorRuns?: number;
  /** What certain failure costs, in units of relevance. Default 0.7. */
  reliabilityWeight?: number;
  /** The default of `recall`'s `minSimilarity`, as a cosine. Without it, one that suits the model. */
  minSimilarity?: number;
  /** The model's cosine for unrelated questions. Without it, it is measured at first use. */
  unrelatedSimilarity?: number;
}

export const DEFAULT_WEIGHTS = {
  agentWeight: 0.5,
  prior: 0.5,
  priorRuns: 5,
  reliabilityWeight: 0.7,
} satisfies RankingOptions;

export type Weights = typeof DEFAULT_WEIGHTS;
