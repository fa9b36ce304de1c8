import { AIMessage, ToolMessage } from '@langchain/core/messages';
import type { BaseMessage } from '@langchain/core/messages';
import type { StructuredToolInterface } from '@langchain/core/tools';
import { Logger } from '@nestjs/common';
import type { ModelRequest } from 'langchain';
import type { AgentRun } from '../agent/agent.run.js';
import type { Ending } from '../agent/agent.types.js';
import { statusAfter } from '../agent/framework.js';
import { questionIndex, transcriptOf, withProcedures } from './messages.js';
import { clientTools, declareTools } from './tools.js';

const logger = new Logger('Mnemosyne');

/**
 * Follows one invocation of an agent. The middleware shows it each model call, and the caller
 * the end: `afterAgent` does not run after an error or a limit.
 */
export class ObservedInvocation {
  private recalled: Promise<string | undefined> | undefined;
  private namespace: string | undefined;
  private readonly tools = new Map<string, StructuredToolInterface>();
  private lastResponse: unknown;
  private history = new Set<string | undefined>();
  /** Kept as they pass, because other middleware may trim or summarise the state. */
  private readonly messages = new Map<string | undefined, BaseMessage>();

  constructor(
    private readonly run: AgentRun,
    private readonly signal: AbortSignal | undefined,
  ) {
    run.claim();
  }

  async wrapModelCall<Request extends ModelRequest>(
    request: Request,
    handler: (request: Request) => AIMessage | Promise<AIMessage>,
  ): Promise<AIMessage> {
    if (this.isSubagent(request)) return handler(request);
    for (const tool of clientTools(request.tools)) this.tools.set(tool.name, tool);
    const procedures = await (this.recalled ??= this.begin(request));
    this.keep(request.state.messages);
    const messages = procedures ? withProcedures(request.messages, procedures) : request.messages;
    const response = await handler({ ...request, messages });
    this.lastResponse = response;
    return response;
  }

  finish({ messages = [] }: { messages?: BaseMessage[] }): void {
    if (!this.recalled) logger.warn('Saw no model call: does the agent have memoryMiddleware()?');
    this.keep(messages);
    const last = messages.at(-1);
    const { isWaiting } = transcriptOf(this.messages.values());
    this.end(isWaiting ? 'paused' : this.whyItReturned(last), last?.text);
  }

  fail(error: unknown): void {
    // LangGraph's only sign that the reader left the stream.
    const wasLeft = (error as Error | undefined)?.message === 'Abort';
    this.end(wasLeft ? 'aborted' : statusAfter(error));
  }

  private end(status: Ending['status'], answer?: string): void {
    const { steps } = transcriptOf(this.messages.values());
    this.run.end({ status, steps, answer, tools: declareTools(this.tools.values()) });
  }

  private begin({ state: { messages } }: ModelRequest): Promise<string | undefined> {
    const index = questionIndex(messages);
    this.history = new Set(messages.slice(0, index + 1).map(({ id }) => id));
    const tools = declareTools(this.tools.values());
    const question = messages[index]?.text ?? '';
    return this.run.begin({ question, tools, signal: this.signal });
  }

  /** An agent that a tool calls inherits the config, and runs in a deeper namespace. */
  private isSubagent({ runtime }: ModelRequest): boolean {
    const node = (runtime.configurable?.checkpoint_ns ?? '') as string;
    const namespace = node.slice(0, node.lastIndexOf('|') + 1);
    return (this.namespace ??= namespace) !== namespace;
  }

  private keep(messages: BaseMessage[]): void {
    for (const message of messages) {
      if (!this.history.has(message.id)) this.messages.set(message.id, message);
    }
  }

  /** If the model's last word was a tool call, a limit stopped it, unless the tool is the answer. */
  private whyItReturned(last: BaseMessage | undefined): Ending['status'] {
    const wantedMore =
      AIMessage.isInstance(this.lastResponse) && this.lastResponse.tool_calls?.length;
    const isDirectAnswer =
      ToolMessage.isInstance(last) && this.tools.get(last.name ?? '')?.returnDirect;
    return wantedMore && !isDirectAnswer ? 'cut_short' : 'finished';
  }
}
