import { acceptsPrefetch } from '../../agent/index.js';
import type { AgentRun, ToolCall, TranscriptBuilder } from '../../agent/index.js';
import type { ModelRequest } from './observed-model.js';
import type { BuiltTool } from './tools.js';

/** The model call that comes next, unless memory has look-ups to make first. */
interface NextCall {
  modelId: string;
  request: ModelRequest;
  tools: Record<string, BuiltTool>;
}

export async function lookUpsBefore(
  { modelId, request, tools }: NextCall,
  run: AgentRun,
  { steps, isWaiting }: TranscriptBuilder,
): Promise<ToolCall[]> {
  const { prompt, toolChoice, providerOptions = {}, tools: offered = [] } = request;
  const isForced = toolChoice !== undefined && toolChoice.type !== 'auto';
  const settings = [request, ...Object.values(providerOptions)];
  if (isForced || isWaiting || prompt.at(-1)?.role === 'assistant') return [];
  if (!acceptsPrefetch({ model: modelId, settings, steps })) return [];

  const callable = offered.map(({ name }) => name).filter((name) => runsAtOnce(tools[name]));
  const planned = await run.prefetch(steps, callable);
  return planned.filter(({ tool, input }) => !tools[tool]!.validateInput?.(input).error);
}

function runsAtOnce({ execute, requireApproval, hasSuspendSchema, suspendSchema }: BuiltTool = {}) {
  return Boolean(execute) && !requireApproval && !hasSuspendSchema && !suspendSchema;
}
