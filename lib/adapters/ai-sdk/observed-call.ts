import type { Transformer } from 'node:stream/web';
import type { ModelMessage, StepResult, streamText, StreamTextTransform } from 'ai';
import type { TextStreamPart, ToolSet } from 'ai';
import { statusAfter, sumOfKnown } from '../../agent/index.js';
import type { AgentRun, Ending } from '../../agent/index.js';
import { advisedModel } from './advised-model.js';
import { whyLoopEnded } from './loop-ending.js';
import { transcriptOf } from './messages.js';
import { declareTools, observeTools } from './tools.js';

/** What `generateText`, `streamText` and an agent's prepared call have in common. */
export type Settings = Parameters<typeof streamText<ToolSet>>[0] & {
  experimental_prepareStep?: Parameters<typeof streamText<ToolSet>>[0]['prepareStep'];
  experimental_activeTools?: string[];
};

type Step = StepResult<ToolSet>;
type Part = TextStreamPart<ToolSet>;
type Streamed = { steps: PromiseLike<Step[]> };
type Transforms = StreamTextTransform<ToolSet>[];

/** Follows one tool loop through the SDK's own hooks. */
export class ObservedCall {
  private settings: Settings | undefined;
  private messages: ModelMessage[] = [];
  private steps: Step[] = [];

  constructor(private readonly run: AgentRun) {
    run.claim();
  }

  /** Starts to read memory, and gives settings that advise the model at every step. */
  begin(settings: Settings, signal = settings.abortSignal): Settings {
    const { tools, activeTools = settings.experimental_activeTools } = settings;
    const { prepareStep = settings.experimental_prepareStep } = settings;
    this.settings = settings;
    this.messages = messagesOf(settings);
    this.run.open({
      ...transcriptOf(this.messages).opening,
      signal,
      tools: declareTools(tools),
      activeTools: activeTools && [...activeTools],
    });
    return {
      ...settings,
      tools: observeTools(tools, this.run),
      prepareStep: async (step) => {
        // These also have the results of the calls that a person has just approved.
        if (step.stepNumber === 0) this.messages = [...step.messages];
        this.steps = step.steps;
        const [briefing, prepared] = await Promise.all([
          this.run.brief(transcriptOf(this.messages, this.steps).steps),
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
      return hasFinished ? this.finish(steps) : this.end('aborted');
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

  private async finish(steps: Step[]): Promise<void> {
    this.steps = steps;
    try {
      this.end(await whyLoopEnded(steps, this.settings!));
    } catch {
      // One of the host's stop conditions threw.
      this.end('error');
    }
  }

  private end(status: Ending['status']): void {
    const transcript = transcriptOf(this.messages, this.steps);
    if (status === 'finished') transcript.acceptUnanswered();
    const tokens = sumOfKnown(
      this.steps.flatMap(({ usage }) => [usage.inputTokens, usage.outputTokens]),
    );
    this.run.end({ status, steps: transcript.steps, answer: this.steps.at(-1)?.text, tokens });
  }
}

function messagesOf({ prompt, messages }: Settings): ModelMessage[] {
  return typeof prompt === 'string'
    ? [{ role: 'user', content: prompt }]
    : (prompt ?? messages ?? []);
}
