import type { Transformer } from 'node:stream/web';
import type { LanguageModel, ModelMessage, StreamTextTransform } from 'ai';
import type { TextStreamPart, ToolSet, UserModelMessage } from 'ai';
import { statusAfter, sumOfKnown, withAdvice } from '../../agent/index.js';
import type { AgentRun, Ending, TranscriptBuilder } from '../../agent/index.js';
import { HeldCalls } from './held-calls.js';
import { brokeOff, whyLoopEnded } from './loop-ending.js';
import { systemTextOf, transcriptOf, withoutPinOnResult } from './messages.js';
import { countingModelSteps, modelStepsOf } from './model-steps.js';
import { prefetchStep } from './prefetch.js';
import { resolveModel } from './settings.js';
import type { NextStep, Settings, Step } from './settings.js';
import { declareTools, observeTools } from './tools.js';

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
  private readonly held = new HeldCalls();

  constructor(private run: AgentRun) {
    run.claim();
  }

  /** Starts to read memory, and gives settings that advise the model at every step. */
  begin(settings: Settings, signal = settings.abortSignal): Settings {
    const { tools, activeTools = settings.experimental_activeTools } = settings;
    const { prepareStep = settings.experimental_prepareStep } = settings;
    this.messages = messagesOf(settings);
    const opening = {
      signal,
      system: systemTextOf(settings.instructions ?? settings.system, this.messages),
      ...declareTools(tools),
      activeTools: activeTools && [...activeTools],
    };
    this.run.open({ ...this.transcript().opening, ...opening });
    return (this.settings = {
      ...settings,
      ...(settings.toolApproval && {
        toolApproval: this.held.beforeApproval(settings.toolApproval),
      }),
      tools: observeTools(tools, this.held, (request) => this.run.find(request)),
      stopWhen: countingModelSteps(settings.stopWhen),
      prepareStep: async (step) => {
        const isNewTurn = this.advanceTo(step);
        const transcript = this.transcript();
        if (isNewTurn) this.run.open({ ...transcript.opening, ...opening });
        const { run } = this;
        const steps = modelStepsOf(step.steps);
        const prepared = await prepareStep?.({ ...step, steps, stepNumber: steps.length });
        const active = prepared?.activeTools ?? activeTools;
        this.held.nextStep(
          async (call) =>
            tools?.[call.tool]?.execute && run.check(call, transcript.steps, active && [...active]),
        );

        const model = resolveModel(prepared?.model ?? step.model);
        const next = { settings, step, prepared, model, activeTools: active };
        return (
          (await prefetchStep(run, transcript, next)) ?? {
            ...prepared,
            model: withAdvice(model, await run.brief(transcript.steps)) as LanguageModel,
          }
        );
      },
    });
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
      transform: async (part, controller) => {
        this.run.keepAlive();
        if (part.type === 'error') this.fail(part.error);
        if (part.type === 'abort') this.end('aborted');
        hasFinished ||= part.type === 'finish';
        if (hasFinished) onEnd();
        controller.enqueue(
          withoutPinOnResult(part.type === 'tool-call' ? await this.held.marked(part) : part),
        );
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
