import type { RunnableConfig } from '@langchain/core/runnables';
import { isStructuredTool } from '@langchain/core/tools';
import { ToolInvocationError } from 'langchain';
import type { AgentMiddleware } from 'langchain';
import { isPrefetchId, withinPrefetchLimit } from '../../agent/index.js';
import { errorResult, heldResult } from './held-calls.js';

type WrapToolCall = NonNullable<AgentMiddleware['wrapToolCall']>;

/**
 * Answers held calls, and limits prefetched ones. LangChain stops turning a tool's error into a
 * result once any middleware wraps tool calls, so `isOnlyWrapper` has this one do that instead.
 */
export function toolCallWrapper(isOnlyWrapper: boolean): WrapToolCall {
  return async (request, handler) => {
    const { toolCall, state, runtime } = request;
    const isPrefetched = isPrefetchId(toolCall.id);
    try {
      if (!isPrefetched) return heldResult(toolCall, state.messages) ?? (await handler(request));
      return await withinPrefetchLimit(runtime.signal, async (signal) =>
        handler({ ...request, tool: withSignal(request.tool, signal) }),
      );
    } catch (error) {
      // A call that the model did not ask for must neither end nor pause the run.
      const isPassedOn = !isPrefetched && (!isOnlyWrapper || isPause(error));
      if (isPassedOn || runtime.signal?.aborted || ToolInvocationError.isInstance(error))
        throw error;
      const cause = isPause(error) ? 'Error: this call needs a person.' : String(error);
      return errorResult(toolCall, `${cause}\n Please fix your mistakes.`);
    }
  };
}

function isPause(error: unknown): boolean {
  return /^(?:GraphInterrupt|NodeInterrupt|GraphDrained)$/.test((Object(error) as Error).name);
}

function withSignal<Tool>(tool: Tool, signal: AbortSignal): Tool {
  if (!isStructuredTool(tool as never)) return tool;
  const original = tool as { invoke(input: unknown, config?: RunnableConfig): unknown };
  const invoke: typeof original.invoke = (input, config) =>
    original.invoke(input, { ...config, signal });
  return Object.create(original, { invoke: { value: invoke } }) as Tool;
}
