import type { Transformer } from 'node:stream/web';
import type { StepResult, streamText, StreamTextTransform, TextStreamPart, ToolSet } from 'ai';
import type { AgentRun } from '../agent/agent.run.js';
import type { Ending } from '../agent/agent.types.js';
import { statusAfter } from '../agent/framework.js';
import { whyLoopEnded } from './loop-ending.js';
import { questionIn, transcriptOf, withProcedures } from './messages.js';
import { bindFindProcedure, declareTools } from './tools.js';

/** What `generateText`, `streamText` and an agent's prepared call have in common. */
export type Settings = Parameters<typeof streamText<ToolSet>>[0] & {
  experimental_prepareStep?: Parameters<typeof streamText<ToolSet>>[0]['prepareStep'];
};

type Part = TextStreamPart<ToolSet>;

/** Follows one tool loop through the SDK's own hooks. */
export class ObservedCall {
  private settings: Settings | undefined;
  private steps: StepResult<ToolSet>[] = [];

  constructor(private readonly run: AgentRun) {
    run.claim();
  }

  /** Starts the recall, and gives settings that show its result to the model at every step. */
  begin(settings: Settings, signal = settings.abortSignal): Settings {
    const { tools, activeTools = settings.experimental_activeTools } = settings;
    const { prepareStep = settings.experimental_prepareStep } = settings;
    const question = questionIn(messagesOf(settings));
    const recalled = this.run.begin({
      question,
      signal,
      tools: declareTools(tools),
      activeTools,
    });
    this.settings = settings;
    return {
      ...settings,
      tools: bindFindProcedure(tools, this.run),
      prepareStep: async (step) => {
        this.steps = step.steps;
        const [procedures, prepared] = await Promise.all([recalled, prepareStep?.(step)]);
        if (!procedures) return prepared;
        return {
          ...prepared,
          messages: withProcedures(prepared?.messages ?? step.messages, procedures),
        };
      },
    };
  }

  /** `onFinish` would not do: the SDK may still throw after it, as it parses the output. */
  async generate<Result extends { steps: StepResult<ToolSet>[] }>(call: () => PromiseLike<Result>) {
    try {
      const result = await call();
      await this.finish(result.steps);
      return result;
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  /** A stream's `onFinish` also follows an error or an abort, but `watch` has seen those first. */
  beginStream(settings: Settings, signal?: AbortSignal): Settings {
    return {
      ...this.begin(settings, signal),
      onFinish: async (event) => {
        await this.finish(event.steps);
        await settings.onFinish?.(event);
      },
    };
  }

  /** Adds a last transform: no callback reports a provider's stream that breaks off. */
  watch(transforms: Settings['experimental_transform'] = []): StreamTextTransform<ToolSet>[] {
    let hasFinished = false;
    const watcher: StreamTextTransform<ToolSet> = () =>
      new TransformStream({
        transform: (part, controller) => {
          if (part.type === 'error') this.fail(part.error);
          if (part.type === 'finish') hasFinished = true;
          controller.enqueue(part);
        },
        flush: () => void (hasFinished || this.end('aborted')),
        cancel: (error: unknown) => this.fail(error),
      } as Transformer<Part, Part>);
    return [transforms, watcher].flat();
  }

  fail(error: unknown): void {
    this.end(statusAfter(error));
  }

  private async finish(steps: StepResult<ToolSet>[]): Promise<void> {
    this.steps = steps;
    this.end(await whyLoopEnded(steps, this.settings!).catch(() => 'cut_short' as const));
  }

  private end(status: Ending['status']): void {
    const last = this.steps.at(-1);
    const opening = this.settings ? messagesOf(this.settings) : [];
    const transcript = transcriptOf([...opening, ...(last?.response.messages ?? [])]);
    if (status === 'finished') transcript.acceptUnanswered();
    this.run.end({ status, steps: transcript.steps, answer: last?.text });
  }
}

function messagesOf({ prompt, messages }: Settings) {
  return typeof prompt === 'string'
    ? [{ role: 'user' as const, content: prompt }]
    : (prompt ?? messages ?? []);
}
