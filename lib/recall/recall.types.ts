import type { Metrics, Reasonlet } from '../model/reasonlet.js';
import type { ScopeRef } from '../store/store.types.js';

export interface RecallInput extends ScopeRef {
  question: string;
  /** How many matches to give at most, 1 to 50. Default 3. */
  top?: number;
  intent?: string;
  /** The least `score.similarity` of a match, a cosine. The default suits the model. */
  minSimilarity?: number;
  /** Leaves out procedures that need any other tool. */
  availableTools?: string[];
}

export interface Score {
  /** What matches are ordered by: `relevance + reliability + wordForWord`. */
  total: number;
  /** `fit + contrast`: about 0 for an unrelated question, and 1 for the same. */
  relevance: number;
  /** How well the lineage's own cues cover the question. The default cut-off applies to this. */
  fit: number;
  /** Above 0 if its cues explain the question better than other lineages' do, and below if worse. */
  contrast: number;
  /** 0 for a procedure that is sure to work, and lower the more likely it is to fail. */
  reliability: number;
  /** A bonus for a healthy procedure that has this very question as a cue, and otherwise 0. */
  wordForWord: number;
  /** `fit` as a cosine of the embedding model, or the nearest cue's if that is higher. */
  similarity: number;
  /** The `similarity` that this match needs when the call gives no `minSimilarity`. */
  cutOff: number;
  /** The cosine similarity of the nearest cue alone. */
  nearestCue: number;
  /** The trust-weighted success rate over all runs. */
  successRate: number;
  /** The chance that the next run works: hopeful while runs are few, and led by the latest. */
  expectedSuccess: number;
}

export interface Evidence extends Metrics {
  /** How many of the latest runs `recentFailures` counts among; at most 20. */
  recentRuns: number;
  recentFailures: number;
  failuresInARow: number;
  /** People wrote it, through `define`. */
  authored: boolean;
  /** A new version that goes first for now, because the leading one has begun to fail. */
  onTrial: boolean;
  /** It ranks lower because only one subject has run it, while others have run one that fits too. */
  unconfirmed: boolean;
}

export interface Match {
  reasonlet: Reasonlet;
  score: Score;
  evidence: Evidence;
}
