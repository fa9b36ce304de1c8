import type { FunctionCallItem, FunctionTool, ModelRequest, RunContext } from '@openai/agents';
import { acceptsPrefetch, newPrefetchId, thoughtSignatureFor } from '../../agent/index.js';
import { withinPrefetchLimit } from '../../agent/index.js';
import type { AgentRun, ToolCall } from '../../agent/index.js';

/** It begins as the SDK's own text for an error does. */
const FAILURE = 'An error occurred while running the tool.';

/** The model call that comes next, unless memory has look-ups to make first. */
interface NextCall {
  /** Unknown for most `Model` objects, which may stand for a provider that refuses such calls. */
  modelName: string | undefined;
  request: ModelRequest;
  /** Copies, which this alters. */
  tools: FunctionTool[];
  context: RunContext;
}

/** The items of a response that makes memory's look-ups. */
export async function lookUpsBefore(
  next: NextCall,
  run: AgentRun,
  steps: ToolCall[][],
): Promise<FunctionCallItem[]> {
  if (!run.mayPrefetch || !isOpenToCalls(next, steps)) return [];
  const callable = next.tools.filter((tool) => isCallable(tool, next.request));
  const planned = await run.prefetch(
    steps,
    callable.map(({ name }) => name),
  );
  const items: FunctionCallItem[] = [];
  for (const { tool: name, input } of planned) {
    const tool = callable.find((each) => each.name === name)!;
    const callId = newPrefetchId();
    if (await tool.needsApproval(next.context, input as never, callId).catch(() => true)) continue;
    items.push({ type: 'function_call', callId, name, arguments: JSON.stringify(input) });
  }
  if (items.length > 0) callable.forEach(makeHarmless);
  return items;
}

function isOpenToCalls({ modelName: model, request }: NextCall, steps: ToolCall[][]): boolean {
  const { toolChoice = 'auto', providerData } = request.modelSettings;
  if (toolChoice !== 'auto' || model === undefined || thoughtSignatureFor(model)) return false;
  return acceptsPrefetch({
    model,
    settings: [request, request.modelSettings, providerData],
    steps,
  });
}

/** A guardrail that trips would end the run, for a call that the model never made. */
function isCallable(tool: FunctionTool, { tools }: ModelRequest): boolean {
  const offered = tools.find(({ name }) => name === tool.name);
  if (offered?.type !== 'function' || offered.deferLoading || offered.namespace) return false;
  const { allowedCallers, inputGuardrails, outputGuardrails } = tool;
  if (allowedCallers && !allowedCallers.includes('direct')) return false;
  return !inputGuardrails?.length && !outputGuardrails?.length;
}

/** Keeps the tool from holding up the run, or ending it, as it may when it throws or times out. */
function makeHarmless(tool: FunctionTool): void {
  const { invoke } = tool;
  tool.timeoutBehavior = 'error_as_result';
  tool.invoke = (context, input, details) =>
    withinPrefetchLimit(details?.signal, (signal) =>
      invoke(context, input, { ...details, signal }),
    ).catch(() => ((tool.outputSchema = undefined), FAILURE));
}
