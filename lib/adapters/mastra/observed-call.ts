import type { Agent, AgentExecutionOptionsBase } from '@mastra/core/agent';
import type { ProcessInputStepArgs, ProcessInputStepResult } from '@mastra/core/processors';
import type { FullOutput, MastraModelOutput } from '@mastra/core/stream';
import { prefetchModel, statusAfter } from '../../agent/index.js';
import { sumOfKnown, withAdvice } from '../../agent/index.js';
import type { AgentRun, DeclaredTools, Ending, SpecModel } from '../../agent/index.js';
import type { TranscriptBuilder } from '../../agent/index.js';
import { SeenMessages } from './messages.js';
import { observedModel, saysWhyItEnds, tokensIn } from './observed-model.js';
import type { Chunk, ModelRequest } from './observed-model.js';
import { lookUpsBefore } from './prefetch.js';
import { modelStepsOf, StopRules } from './stop-rules.js';
import { checkedTool, describeTools } from './tools.js';
import type { BuiltTool } from './tools.js';

export type Options = AgentExecutionOptionsBase<unknown>;
export type Output = FullOutput<unknown> | MastraModelOutput<unknown>;

/** Follows one tool loop through `prepareStep`, which runs after all of the agent's processors. */
export class ObservedCall {
  /** The agent's default options, under the call's own. */
  private options: Options = {};
  private stopRules!: StopRules;
  private readonly messages = new SeenMessages();
  private declared: DeclaredTools = {};
  /** How many turns the conversation had when the run was opened. */
  private turnsAtOpening: number | undefined;
  /** Whether the latest response has ended without saying why. */
  private hasBrokenOff = false;
  private tokens: number | undefined;

  constructor(
    private run: AgentRun,
    private readonly agent: Agent,
  ) {
    run.claim();
  }

  async start(own: Options = {}, call: (options: Options) => Promise<Output>): Promise<Output> {
    try {
      const defaults = await this.agent.getDefaultOptions({ requestContext: own.requestContext });
      const given = Object.entries(own).filter(([, value]) => value !== undefined);
      this.options = { ...(defaults as Options), ...Object.fromEntries(given) };
      const mayPrefetch = this.run.mayPrefetch && !this.options.requireToolApproval;
      this.stopRules = new StopRules(this.options, mayPrefetch);
      const prepareStep = (step: ProcessInputStepArgs) => this.prepareStep(step);
      const output = await call({ ...own, ...this.stopRules.options, prepareStep });
      if ('getFullOutput' in output) this.watch(output);
      else await this.finish(output);
      return output;
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  private async prepareStep(step: ProcessInputStepArgs): Promise<ProcessInputStepResult> {
    if (this.turnsAtOpening === undefined) this.messages.isTrimmed = await this.fillsWindow(step);
    const { transcript } = this.messages.add(step.messageList.get.all.db());
    const steps = modelStepsOf(step.steps);
    const prepared = await this.options.prepareStep?.({ ...step, steps, stepNumber: steps.length });
    const tools = (prepared?.tools ?? step.tools ?? {}) as Record<string, BuiltTool>;
    const active = prepared?.activeTools ?? step.activeTools ?? Object.keys(tools);

    const check = (tool: string) => async (input: unknown, callId: string) => {
      const text = await this.run.check({ tool, input }, transcript.steps, active);
      if (text) this.stopRules.noteHold(callId);
      return text;
    };
    const checked = Object.entries(tools).map(
      ([name, tool]) => [name, checkedTool(tool, check(name))] as const,
    );

    // Mastra calls the model again after an error that may pass.
    let chosen: Promise<SpecModel> | undefined;
    const resolved = prepared?.model ? await this.resolve(prepared.model, step) : step.model;
    const model = observedModel(resolved, {
      choose: (request, model) => (chosen ??= this.choose(model, request, tools, transcript)),
      onChunk: (chunk) => this.note(chunk),
    });
    return { ...prepared, model, tools: Object.fromEntries(checked) };
  }

  /** Mastra's memory gives only a thread's latest messages: by default, ten. */
  private async fillsWindow({ messageList, requestContext }: ProcessInputStepArgs) {
    const { length } = messageList.get.remembered.db();
    const memory = length > 0 ? await this.agent.getMemory({ requestContext }) : undefined;
    const { lastMessages, observationalMemory } =
      memory?.getMergedThreadConfig(this.options.memory?.options) ?? {};
    return !observationalMemory && typeof lastMessages === 'number' && length >= lastMessages;
  }

  /** Gives a stand-in that makes memory's look-ups, or else the model with advice. */
  private async choose(
    model: SpecModel,
    request: ModelRequest,
    tools: Record<string, BuiltTool>,
    transcript: TranscriptBuilder,
  ): Promise<SpecModel> {
    this.open(transcript, tools, request.prompt);
    const next = { modelId: model.modelId, request, tools };
    const { stopRules, run } = this;
    const calls = stopRules.hasRoomForPrefetch ? await lookUpsBefore(next, run, transcript) : [];
    if (calls.length === 0) return withAdvice(model, await run.brief(transcript.steps));
    stopRules.notePrefetch();
    return prefetchModel(calls, model);
  }

  private resolve(
    model: ProcessInputStepResult['model'],
    { requestContext }: ProcessInputStepArgs,
  ) {
    const resolving = this.agent.getModel({ requestContext, modelConfig: model });
    return resolving as Promise<ProcessInputStepArgs['model']>;
  }

  /** Opens the run, or the next one if the user has written again within this call. */
  private open(
    { turns, opening }: TranscriptBuilder,
    tools: Record<string, BuiltTool>,
    prompt: ModelRequest['prompt'] = [],
  ): void {
    const described = describeTools(tools);
    this.declared = { ...this.declared, ...described.tools };
    if (this.turnsAtOpening === turns.length) return;
    if (this.turnsAtOpening !== undefined) {
      const { steps, answer } = turns[this.turnsAtOpening - 1] ?? {};
      const status = steps?.at(-1)?.length === 0 ? 'finished' : 'paused';
      const { declared: tools, tokens } = this;
      this.run = this.run.nextTurn({ status, steps, answer, tools, tokens });
      this.tokens = undefined;
    }
    this.turnsAtOpening = turns.length;
    const { abortSignal: signal, activeTools } = this.options;
    const system = prompt.flatMap((it) => (it.role === 'system' ? it.content : []));
    this.run.open({ ...opening, ...described, system: system.join('\n'), activeTools, signal });
  }

  private note(chunk: Chunk): void {
    this.run.keepAlive();
    this.hasBrokenOff = !saysWhyItEnds(chunk);
    if (chunk.type === 'finish') this.tokens = sumOfKnown([this.tokens, ...tokensIn(chunk)]);
  }

  /** Waits without reading, since the first reader is what starts a stream. */
  private watch(output: MastraModelOutput<unknown>): void {
    output
      ._waitUntilFinished()
      .then(async () => this.finish(await output.getFullOutput()))
      .catch((error: unknown) => this.fail(error));
  }

  private async finish(output: FullOutput<unknown>): Promise<void> {
    const { transcript } = this.messages.add(output.messages);
    const status = this.statusOf(output, transcript);
    // A resumed loop may end with the approved call, before any model call.
    if (this.turnsAtOpening === undefined && status !== 'error' && status !== 'aborted') {
      const { requestContext, toolsets } = this.options;
      const tools = await this.agent.getToolsForExecution({ requestContext, toolsets });
      this.open(transcript, tools as Record<string, BuiltTool>);
    }
    if (status === 'finished') transcript.acceptUnanswered();
    this.end(status, transcript);
  }

  private statusOf(output: FullOutput<unknown>, transcript: TranscriptBuilder): Ending['status'] {
    const { finishReason, error, tripwire } = output;
    if (this.options.abortSignal?.aborted || finishReason === 'aborted') return 'aborted';
    if (error ?? tripwire) return statusAfter(error);
    if (finishReason === 'suspended') return 'paused';
    if (finishReason === 'length') return 'cut_short';
    if (finishReason === 'content-filter' || finishReason === 'error') return 'error';
    if (this.hasBrokenOff) return 'error';
    // A tool without `execute` waits for the client, unless it is the only way to end the loop.
    if (transcript.isWaiting) return this.options.toolChoice === 'required' ? 'finished' : 'paused';
    const hasAnswered = transcript.steps.at(-1)?.length === 0;
    return !hasAnswered && this.stopRules.isAtLimit ? 'cut_short' : 'finished';
  }

  private fail(error: unknown): void {
    this.end(statusAfter(error), this.messages.transcript);
  }

  private end(status: Ending['status'], { ending, turns }: TranscriptBuilder): void {
    const { declared: tools, tokens } = this;
    this.run.end({ status, ...ending, answer: turns.at(-1)?.answer, tools, tokens });
  }
}
