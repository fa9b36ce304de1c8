import { HumanMessage, SystemMessage, ToolMessage } from '@langchain/core/messages';
import type { AIMessage, BaseMessage } from '@langchain/core/messages';
import type { StructuredToolInterface } from '@langchain/core/tools';
import { Logger } from '@nestjs/common';
import type { AgentMiddleware, ModelRequest } from 'langchain';
import { statusAfter, sumOfKnown } from '../../agent/index.js';
import type { AgentRun, Ending } from '../../agent/index.js';
import { callWithAdvice, modelMessageIn } from './advised-call.js';
import type { ModelHandler } from './advised-call.js';
import { FinishReasons } from './finish-reasons.js';
import { latestResponse, markHeldCalls } from './held-calls.js';
import { isCleared, transcriptOf } from './messages.js';
import { prefetchResponse } from './prefetch.js';
import type { StepBudget } from './step-budget.js';
import { clientTools, declareTools, schemasOf } from './tools.js';

const logger = new Logger('Mnemosyne');

/** The errors that do not come from a provider or the host, by name. */
const ENDINGS: Record<string, Ending['status']> = {
  GraphRecursionError: 'cut_short',
  ModelCallLimitMiddlewareError: 'cut_short',
  ToolCallLimitExceededError: 'cut_short',
  // An agent within another graph passes its pause on as an error.
  GraphInterrupt: 'paused',
  NodeInterrupt: 'paused',
};

export interface Invocation {
  /** Whether calls can be held, which takes an agent that could be adapted. */
  hasRules: boolean;
  /** There is one if the run may prefetch. */
  budget: StepBudget | undefined;
  middleware: readonly AgentMiddleware[];
  signal: AbortSignal | undefined;
  /** The tools that the agent was made with. */
  tools: unknown[];
  /** The conversation so far, if this invocation resumes a paused one. */
  resumed: Promise<BaseMessage[] | undefined> | undefined;
}

/**
 * Follows one invocation of an agent. The middleware shows it each model call, and the caller
 * the end: `afterAgent` does not run after an error or a limit.
 */
export class ObservedInvocation {
  readonly finishReasons = new FinishReasons();

  private opened: Promise<void> | undefined;
  private namespace: string | undefined;
  private readonly tools = new Map<string, StructuredToolInterface>();
  private lastResponse: AIMessage | 'error' | undefined;
  private tokens: number | undefined;
  /** Kept by id as they pass, because other middleware may trim or summarise the state. */
  private readonly messages = new Map<string | undefined, BaseMessage>();

  constructor(
    private readonly run: AgentRun,
    private readonly invocation: Invocation,
  ) {
    run.claim();
  }

  async wrapModelCall<Request extends ModelRequest>(
    request: Request,
    handler: ModelHandler<Request>,
  ): Promise<AIMessage> {
    this.run.keepAlive();
    if (this.isSubagent(request)) return handler(request);
    this.addTools(request.tools);
    await (this.opened ??= this.open(request.state.messages, request.systemMessage));
    this.keepCalls(request.state.messages);
    const { run } = this;
    const { budget, middleware } = this.invocation;
    const transcript = transcriptOf(this.messages.values());
    const prefetch =
      budget?.mayPrefetch && (await prefetchResponse(run, transcript, request, middleware));
    if (prefetch) return (this.lastResponse = prefetch);

    const briefing = await run.brief(transcript.steps);
    // Stays if the call throws, even where other middleware turns the error into an answer.
    this.lastResponse = 'error';
    const response = await callWithAdvice(request, handler, briefing);
    const message = modelMessageIn(response);
    if (!message || this.finishReasons.isWhole(message)) this.lastResponse = message;
    const usage = message?.usage_metadata;
    this.tokens = sumOfKnown([this.tokens, usage?.input_tokens, usage?.output_tokens]);
    const active = clientTools(request.tools).map(({ name }) => name);
    if (message) await markHeldCalls(message, (call) => run.check(call, transcript.steps, active));
    return response;
  }

  async finish({ messages = [] }: { messages?: BaseMessage[] }, isPaused: boolean): Promise<void> {
    if (isPaused) return this.end('paused');
    if (!this.opened && (await this.invocation.resumed)) {
      // What a person has approved may end the run without another model call.
      this.addTools(this.invocation.tools);
      await (this.opened = this.open(messages));
    }
    if (!this.opened) logger.warn('Saw no model call: does the agent have memoryMiddleware()?');
    this.keepCalls(messages);
    const last = messages.at(-1);
    this.end(this.whyItReturned(last), last?.text);
  }

  fail(error: unknown): void {
    const { name, message } = Object(error) as Error;
    // LangGraph's only sign that the reader left the stream.
    if (message === 'Abort') return this.end('abandoned');
    this.end(Object.hasOwn(ENDINGS, name) ? ENDINGS[name]! : statusAfter(error));
  }

  private end(status: Ending['status'], answer?: string): void {
    this.run.end({
      status,
      ...transcriptOf(this.messages.values()).ending,
      answer,
      tokens: this.tokens,
      tools: declareTools(this.tools.values()),
    });
  }

  private async open(state: BaseMessage[], prompt?: SystemMessage): Promise<void> {
    const resumed = (await this.invocation.resumed) ?? [];
    this.lastResponse = latestResponse(resumed);
    for (const message of [...resumed, ...state]) {
      // A summary takes the id of the first message that it replaces.
      if (!HumanMessage.isInstance(message) || !this.messages.has(message.id)) this.keep(message);
    }
    const system = [prompt, ...state].filter((message) => SystemMessage.isInstance(message));
    this.run.open({
      ...transcriptOf(this.messages.values()).opening,
      system: system.map(({ text }) => text).join('\n'),
      tools: declareTools(this.tools.values()),
      schemas: schemasOf(this.tools.values()),
      ...(!this.invocation.hasRules && { uncheckedTools: [...this.tools.keys()] }),
      signal: this.invocation.signal,
    });
  }

  private addTools(tools: unknown[]): void {
    for (const tool of clientTools(tools)) this.tools.set(tool.name, tool);
  }

  /** A user's message that appears in mid-run was written by middleware, and starts no turn. */
  private keepCalls(messages: BaseMessage[]): void {
    for (const message of messages) {
      if (!HumanMessage.isInstance(message)) this.keep(message);
    }
  }

  /** A placeholder has no id of its own, and counts only if its result was never seen. */
  private keep(message: BaseMessage): void {
    if (!isCleared(message)) return void this.messages.set(message.id, message);
    const { tool_call_id: id } = message as ToolMessage;
    const isAnswer = (kept: BaseMessage) =>
      ToolMessage.isInstance(kept) && kept.tool_call_id === id;
    if (![...this.messages.values()].some(isAnswer)) this.messages.set(`cleared ${id}`, message);
  }

  /** An agent that a tool calls inherits the config, and runs in a deeper namespace. */
  private isSubagent({ runtime }: ModelRequest): boolean {
    const node = (runtime.configurable?.checkpoint_ns ?? '') as string;
    const namespace = node.slice(0, node.lastIndexOf('|') + 1);
    return (this.namespace ??= namespace) !== namespace;
  }

  /** If the model's last word was a tool call, a limit stopped it, unless the tool is the answer. */
  private whyItReturned(last: BaseMessage | undefined): Ending['status'] {
    if (this.lastResponse === 'error') return 'error';
    if (transcriptOf(this.messages.values()).isWaiting) return 'paused';
    const wantedMore = this.lastResponse?.tool_calls?.some(({ name }) => this.tools.has(name));
    const isDirectAnswer =
      ToolMessage.isInstance(last) &&
      last.status !== 'error' &&
      this.tools.get(last.name ?? '')?.returnDirect;
    return wantedMore && !isDirectAnswer ? 'cut_short' : 'finished';
  }
}
