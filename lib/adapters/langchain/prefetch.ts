import { AIMessage, ToolMessage } from '@langchain/core/messages';
import type { BaseMessage, ToolCall } from '@langchain/core/messages';
import { AsyncLocalStorageProviderSingleton } from '@langchain/core/singletons';
import type { AgentMiddleware, ModelRequest } from 'langchain';
import {
  acceptsPrefetch,
  isPrefetchId,
  newPrefetchId,
  thoughtSignatureFor,
} from '../../agent/index.js';
import type { AgentRun, TranscriptBuilder } from '../../agent/index.js';
import { afterModelOf, isApprovals } from './middleware.js';
import { clientTools } from './tools.js';

/** Where `@langchain/google-genai` keeps each call's thought signature. */
const THOUGHT_SIGNATURES = '__gemini_function_call_thought_signatures__';

/** What the provider packages' models have, and the one that `initChatModel` gives. */
interface ChatModel {
  model?: unknown;
  modelKwargs?: unknown;
  defaultOptions?: unknown;
  _llmType?(): string;
  _getModelInstance?(): Promise<ChatModel>;
}

export function isPrefetch(message: BaseMessage | undefined): boolean {
  return AIMessage.isInstance(message) && isPrefetchId(message.tool_calls?.[0]?.id);
}

/** A response to give in the model's place, if there is anything to prefetch. */
export async function prefetchResponse(
  run: AgentRun,
  { steps, isWaiting }: TranscriptBuilder,
  request: ModelRequest,
  middleware: readonly AgentMiddleware[],
): Promise<AIMessage | undefined> {
  const isForced = (request.toolChoice ?? 'auto') !== 'auto';
  if (isForced || isWaiting || AIMessage.isInstance(request.messages.at(-1))) return undefined;
  const configurable = request.model as ChatModel;
  const model = (await configurable._getModelInstance?.()) ?? configurable;
  const id = typeof model.model === 'string' ? model.model : '';
  const settings = [model, model.modelKwargs, model.defaultOptions, request.modelSettings];
  const signature = thoughtSignatureFor(id);
  if (signature && model._llmType?.() !== 'googlegenerativeai') return undefined;
  if (!acceptsPrefetch({ model: id, settings, steps })) return undefined;

  // A tool that ends the loop, or that the client runs, is the model's to call.
  const callable = clientTools(request.tools)
    .filter(
      (tool) => !tool.returnDirect && !(tool as { metadata?: Metadata }).metadata?.headlessTool,
    )
    .map(({ name }) => name);
  const calls: ToolCall[] = [];
  for (const { tool: name, input } of await run.prefetch(steps, callable)) {
    const call = { id: newPrefetchId(), name, args: input as ToolCall['args'] };
    if (!(await needsApproval(call, request, middleware)))
      calls.push({ type: 'tool_call', ...call });
  }
  if (calls.length === 0) return undefined;
  const signatures = Object.fromEntries(calls.map(({ id }) => [id!, signature]));
  const additional_kwargs = signature ? { [THOUGHT_SIGNATURES]: signatures } : {};
  return new AIMessage({ content: '', tool_calls: calls, additional_kwargs });
}

type Metadata = Record<string, unknown>;

/**
 * `humanInTheLoopMiddleware` does not show its settings, so it is asked about the call. That happens
 * outside of the graph, where an attempt to interrupt throws, and pauses nothing.
 */
async function needsApproval(
  toolCall: ToolCall,
  { state, runtime, tools }: ModelRequest,
  middleware: readonly AgentMiddleware[],
): Promise<boolean> {
  const approvals = middleware.find(isApprovals);
  if (!approvals) return false;
  const messages = [...state.messages, new AIMessage({ content: '', tool_calls: [toolCall] })];
  const tool = clientTools(tools).find(({ name }) => name === toolCall.name);
  const result = new ToolMessage('', toolCall.id!);
  try {
    await AsyncLocalStorageProviderSingleton.getInstance().run(undefined, async () => {
      await afterModelOf(approvals)?.({ messages }, runtime);
      await approvals.wrapToolCall?.(
        { toolCall, tool, state: { messages }, runtime },
        () => result,
      );
    });
    return false;
  } catch {
    return true;
  }
}
