import type { Embedding } from '../model/embedding.js';
import type { Evaluation, Outcome, Provenance } from '../model/execution.js';
import type { Graph } from '../model/graph.js';
import type { CaptureOptions } from './call-options.js';

/** A tool call without its arguments and its result. */
export interface CapturedCall {
  tool: string;
  /** What the host's `stepName` called it. */
  stepName?: string;
  failed: boolean;
}

/** A run that is about to be stored, as the guard and the evaluator receive it. */
export interface Capture {
  scope: string;
  provenance: Provenance;
  question?: string;
  answer?: string;
  /** The steps, if the call includes a graph. */
  graph?: Graph;
  /** Every call that an agent made, in order. `graph` does not show the ones that failed. */
  calls?: CapturedCall[];
  /** The procedure that ran, when it is a known one. */
  reasonletId?: string;
  name?: string;
  intent?: string;
  /** Absent when an execution starts. */
  outcome?: Outcome;
}

export interface PreparedCue {
  embedding?: Embedding;
  intent?: string;
  /** The caller's, with what the module adds for the store. */
  options: CaptureOptions;
}

export interface PreparedCapture extends PreparedCue {
  /** After the guard's redactions. */
  question?: string;
  evaluation?: Evaluation;
}

/** The steps that a capture goes through before it is stored. Refusals are thrown as `MnemosyneException`. */
export abstract class CapturePipeline {
  /** Asks the guard, and gives the capture as it may be stored and shown to the other ports. */
  abstract screen(capture: Capture, options: CaptureOptions): Promise<Capture>;

  /** As `screen`, for a capture of the host's own, whose secrets no agent has redacted. */
  abstract admit(capture: Capture, options: CaptureOptions): Promise<Capture>;

  /** Embeds and classifies the question of a screened capture. */
  abstract toCue(capture: Capture, options: CaptureOptions): Promise<PreparedCue>;

  /** Asks the evaluator about a screened capture. */
  abstract evaluate(capture: Capture, options: CaptureOptions): Promise<Evaluation | undefined>;

  /** All the steps, for a finished run of the host's own. */
  async prepare(unscreened: Capture, options: CaptureOptions): Promise<PreparedCapture> {
    const capture = await this.admit(unscreened, options);
    const [cue, evaluation] = await Promise.all([
      this.toCue(capture, options),
      this.evaluate(capture, options),
    ]);
    return { ...cue, question: capture.question, evaluation };
  }
}
