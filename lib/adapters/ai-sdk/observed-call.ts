import type { Transformer } from 'node:stream/web';
import type { ModelMessage, StepResult, streamText, StreamTextTransform } from 'ai';
import type { TextStreamPart, ToolSet, UserModelMessage } from 'ai';
import { statusAfter, sumOfKnown } from '../../agent/index.js';
import type { AgentRun, Ending, TranscriptBuilder } from '../../agent/index.js';
import { advisedModel } from './advised-model.js';
import { brokeOff, whyLoopEnded } from './loop-ending.js';
import { transcriptOf } from './messages.js';
import { declareTools, observeTools } from './tools.js';

/** What `generateText`, `streamText` and an agent's prepared call have in common. */
export type Settings = Parameters<typeof streamText<ToolSet>>[0] & {
  experimental_prepareStep?: Parameters<typeof streamText<ToolSet>>[0]['prepareStep'];
  experimental_activeTools?: string[];
};

type Step = StepResult<ToolSet>;
type NextStep = Parameters<NonNullable<Settings['prepareStep']>>[0] & {
  /** Only in `ai` 7: what the user has sent since the last step. */
  experimental_steeringMessages?: UserModelMessage[];
};
type Part = TextStreamPart<ToolSet>;
type Streamed = { steps: PromiseLike<Step[]> };
type Transforms = StreamTextTransform<ToolSet>[];

/** Follows one tool loop through the SDK's own hooks. */
export class ObservedCall {
  private settings: Settings | undefined;
  private messages: ModelMessage[] = [];
  private steps: Step[] = [];
  private readonly steering: UserModelMessage[][] = [];
  private firstStepOfTurn = 0;

  constructor(private run: AgentRun) {
    run.claim();
  }

  /** Starts to read memory, and gives settings that advise the model at every step. */
  begin(settings: Settings, signal = settings.abortSignal): Settings {
    const { tools, activeTools = settings.experimental_activeTools } = settings;
    const { prepareStep = settings.experimental_prepareStep } = settings;
    this.settings = settings;
    this.messages = messagesOf(settings);
    const opening = {
      signal,
      tools: declareTools(tools),
      activeTools: activeTools && [...activeTools],
    };
    this.run.open({ ...this.transcript().opening, ...opening });
    return {
      ...settings,
      tools: observeTools(tools, (request) => this.run.find(request)),
      prepareStep: async (step) => {
        const isNewTurn = this.advanceTo(step);
        const transcript = this.transcript();
        if (isNewTurn) this.run.open({ ...transcript.opening, ...opening });
        const [briefing, prepared] = await Promise.all([
          this.run.brief(transcript.steps),
          prepareStep?.(step),
        ]);
        return { ...prepared, model: advisedModel(prepared?.model ?? step.model, briefing) };
      },
    };
  }

  /** `onFinish` would not do: the SDK may still throw after it, as it parses the output. */
  async generate<Result extends { steps: Step[] }>(call: () => PromiseLike<Result>) {
    try {
      const result = await call();
      await this.finish(result.steps);
      return result;
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  /**
   * Gives the host's transforms with one more at their end, since no callback reports a provider's
   * stream that breaks off. Reading a result's `steps` consumes its stream, so that waits until the
   * stream has ended: a reader who leaves must stop the loop, as without memory.
   */
  watch(
    transforms: Settings['experimental_transform'] = [],
    getResult: () => Streamed | PromiseLike<Streamed>,
  ): Transforms {
    let hasFinished = false;
    let ending: Promise<void> | undefined;
    const readEnding = async () => {
      const steps = await (await getResult()).steps;
      if (!hasFinished) return this.end('aborted');
      return this.finish(steps, brokeOff(steps.at(-1)!) ? 'error' : undefined);
    };
    const onEnd = () => void (ending ??= readEnding().catch((error) => this.fail(error)));
    const transformer: Transformer<Part, Part> & { cancel(reason: unknown): void } = {
      transform: (part, controller) => {
        this.run.keepAlive();
        if (part.type === 'error') this.fail(part.error);
        if (part.type === 'abort') this.end('aborted');
        hasFinished ||= part.type === 'finish';
        if (hasFinished) onEnd();
        controller.enqueue(part);
      },
      flush: onEnd,
      cancel: (error) => this.fail(error),
    };
    return [transforms, () => new TransformStream(transformer)].flat();
  }

  fail(error: unknown): void {
    this.end(statusAfter(error));
  }

  /** A steering message ends the turn, as it does when the conversation is read later. Says if one did. */
  private advanceTo({ stepNumber, steps, messages, ...step }: NextStep): boolean {
    const { experimental_steeringMessages: steering = [] } = step;
    // These also have the results of the calls that a person has just approved.
    if (stepNumber === 0) {
      this.messages = messages.filter((message) => !steering.some((sent) => sent === message));
    }
    this.steps = steps;
    // A step that a message interrupts is prepared again, with all of its messages.
    if (steering.length === (this.steering[stepNumber]?.length ?? 0)) return false;

    const last = steps.slice(this.firstStepOfTurn).at(-1);
    const hasAnswered =
      last?.finishReason === 'stop' && last.toolCalls.every((call) => call.providerExecuted);
    this.run = this.run.nextTurn(this.ending(hasAnswered ? 'finished' : 'paused'));
    this.steering[stepNumber] = [...steering];
    this.firstStepOfTurn = stepNumber;
    return true;
  }

  private async finish(steps: Step[], status?: Ending['status']): Promise<void> {
    this.steps = steps;
    try {
      this.end(status ?? (await whyLoopEnded(steps, this.settings!)));
    } catch {
      // One of the host's stop conditions threw.
      this.end('error');
    }
  }

  private end(status: Ending['status']): void {
    this.run.end(this.ending(status));
  }

  private ending(status: Ending['status']): Ending {
    const transcript = this.transcript();
    if (status === 'finished') transcript.acceptUnanswered();
    const own = this.steps.slice(this.firstStepOfTurn);
    const tokens = sumOfKnown(own.flatMap(({ usage }) => [usage.inputTokens, usage.outputTokens]));
    return { status, ...transcript.ending, answer: own.at(-1)?.text, tokens };
  }

  private transcript(): TranscriptBuilder {
    return transcriptOf(this.messages, this.steps, this.steering);
  }
}

function messagesOf({ prompt, messages }: Settings): ModelMessage[] {
  return typeof prompt === 'string'
    ? [{ role: 'user', content: prompt }]
    : (prompt ?? messages ?? []);
}
