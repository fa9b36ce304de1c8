import type { Embedding } from '../model/embedding.js';
import type { Evaluation, Outcome } from '../model/execution.js';
import type { Match } from '../recall/recall.types.js';
import type { Capture } from '../store/capture-pipeline.js';

/** The signal aborts when the caller's does, or when the port's time is up. */
export interface PortOptions {
  signal: AbortSignal;
}

type Port<Input, Output> = (input: Input, options: PortOptions) => Output | Promise<Output>;

export interface Embedder {
  /** Pinned in the database at first use, so that vectors of two models never mix. */
  model: string;
  /**
   * How much of the start of a text the model gets. The default, 500, fits 512 tokens in any script,
   * since a Hangul syllable or an accented letter is counted by its parts.
   */
  maxCharacters?: number;
  /** Gets at most ten texts at a time. */
  embed(texts: string[], options: PortOptions): Promise<Embedding[]>;
}

export type GuardDecision =
  /** `question` and `answer` replace the capture's, to redact them. */
  | { allow: true; question?: string; answer?: string }
  /** `reason` goes into the error's message, so it must not quote the capture. */
  | { allow: false; reason?: string };

/** Sees each capture before any other port does. */
export type Guard = Port<Capture, GuardDecision>;

/** Judges a finished run. Giving `undefined` leaves the agent's verdict. */
export type Evaluator = Port<Capture & { outcome: Outcome }, Evaluation | undefined>;

/** Labels a question, so that recall looks only at cues with the same label. */
export type IntentExtractor = Port<{ scope: string; question: string }, string | null | undefined>;

/** Replaces the ranking. `candidates` holds every version, in the default order. */
export type Selector = Port<
  { scope: string; question: string; top: number; candidates: Match[] },
  Match[]
>;

export interface Ports {
  embedder?: Embedder;
  guard?: Guard;
  evaluator?: Evaluator;
  intentExtractor?: IntentExtractor;
  selector?: Selector;
}

export type PortTimeouts = Record<`${keyof Ports}Ms`, number>;
