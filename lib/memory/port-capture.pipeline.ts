import * as z from 'zod';
import { evaluationSchema } from '../model/execution.js';
import { check, identifier, question as questionField } from '../model/fields.js';
import { MnemosyneException } from '../model/result.js';
import { redactHostText, redactToolText } from '../privacy/redact.js';
import type { CaptureOptions } from '../store/call-options.js';
import { CapturePipeline } from '../store/capture-pipeline.js';
import type { Capture, PreparedCue } from '../store/capture-pipeline.js';
import type { Embeddings } from './embeddings.js';
import type { PortCaller } from './port-caller.js';
import type { PortOptions, Ports } from './ports.js';

/** On the calibrated scale: a question this close to a kept cue teaches nothing new. */
const NEAR_DUPLICATE = 0.95;

const guardDecision = z.object({
  allow: z.boolean(),
  question: questionField.optional(),
  answer: z.string().optional(),
  reason: z.string().optional(),
});

export async function extractIntent(
  { intentExtractor }: Ports,
  input: { scope: string; question: string },
  options: PortOptions,
): Promise<string | undefined> {
  return check(identifier.nullish(), await intentExtractor?.(input, options)) ?? undefined;
}

/** Takes a capture through the host's guard, embedder, intent extractor and evaluator. */
export class PortCapturePipeline extends CapturePipeline {
  constructor(
    private readonly ports: Ports & { requireReview: boolean },
    private readonly caller: PortCaller,
    private readonly embeddings: Embeddings,
  ) {
    super();
  }

  async screen(capture: Capture, { signal }: CaptureOptions): Promise<Capture> {
    const { guard } = this.ports;
    if (!guard) return capture;
    const decision = await this.caller.require('guard', signal, async (options) =>
      check(guardDecision, await guard(capture, options)),
    );
    if (!decision.allow) {
      const reason = decision.reason ? `: ${decision.reason}` : '';
      throw new MnemosyneException('Blocked', `the guard refused the capture${reason}`);
    }
    return {
      ...capture,
      question: capture.question && (decision.question ?? capture.question),
      answer: decision.answer ?? capture.answer,
    };
  }

  /** The guard comes first, since it may refuse a capture for the very secrets that it holds. */
  async admit(unscreened: Capture, options: CaptureOptions): Promise<Capture> {
    const capture = await this.screen(unscreened, options);
    const { question, answer } = capture;
    return {
      ...capture,
      question: question && redactHostText(question),
      answer: answer && redactToolText(answer),
    };
  }

  async toCue(capture: Capture, options: CaptureOptions): Promise<PreparedCue> {
    const cue = await this.embedAndClassify(capture, options);
    return {
      embedding: cue?.embedding,
      intent: cue?.intent ?? capture.intent,
      options: {
        nearDuplicateSimilarity: cue?.scale.toCosine(NEAR_DUPLICATE),
        ...options,
        requireReview: this.ports.requireReview || options.requireReview,
      },
    };
  }

  private async embedAndClassify(capture: Capture, { signal, vectors }: CaptureOptions) {
    const { scope, question } = capture;
    const leadsSomewhere = capture.graph ?? capture.reasonletId;
    if (question === undefined || !leadsSomewhere || !this.embeddings.available) return undefined;

    const [embedded, intent] = await Promise.all([
      this.embeddings.embedWithScale(question, signal, vectors),
      capture.intent === undefined && this.ports.intentExtractor
        ? this.caller.require('intentExtractor', signal, (options) =>
            extractIntent(this.ports, { scope, question }, options),
          )
        : undefined,
    ]);
    return { ...embedded, intent };
  }

  async evaluate({ outcome, ...capture }: Capture, options: CaptureOptions) {
    const { evaluator } = this.ports;
    const { signal, evaluator: mode = 'prefer' } = options;
    if (!outcome || mode === 'skip') return undefined;
    const evaluation =
      evaluator &&
      (await this.caller[mode]('evaluator', signal, async (portOptions) =>
        check(evaluationSchema.nullish(), await evaluator({ ...capture, outcome }, portOptions)),
      ));
    if (evaluation || mode === 'prefer') return evaluation ?? undefined;
    throw new MnemosyneException('InvalidState', 'the evaluator gave no verdict');
  }
}
