import { asSchema } from 'ai';
import type { LanguageModel, Tool } from 'ai';
import {
  acceptsPrefetch,
  isPrefetchId,
  newPrefetchId,
  prefetchModel,
  withinPrefetchLimit,
} from '../../agent/index.js';
import type { AgentRun, SpecModel, ToolCall, TranscriptBuilder } from '../../agent/index.js';
import type { NextStep, PreparedStep, Settings } from './settings.js';

/** The model call that comes next, unless memory has look-ups to make first. */
interface NextCall {
  settings: Settings;
  step: NextStep;
  prepared: PreparedStep;
  model: SpecModel;
  activeTools: readonly string[] | undefined;
}

/** What `prepareStep` gives to make this step a prefetch, if there is anything to prefetch. */
export async function prefetchStep(
  run: AgentRun,
  { steps, isWaiting }: TranscriptBuilder,
  next: NextCall,
): Promise<PreparedStep> {
  const { settings, prepared, model } = next;
  if (!run.mayPrefetch || isWaiting || !isOpenToCalls(next, steps)) return undefined;
  const callable = Object.keys(settings.tools ?? {}).filter((name) => isCallable(name, next));
  const planned = await run.prefetch(steps, callable);
  const verdicts = await Promise.all(planned.map((call) => wouldRun(call, next)));
  const calls = planned.filter((_, index) => verdicts[index]);
  if (calls.length === 0) return undefined;

  // `ai` 7 carries these over, and the host is asked for them again before the model's step.
  const { messages, system, instructions, ...rest } = { ...prepared } as Partial<Settings>;
  return { ...rest, model: prefetchModel(calls, model) as LanguageModel };
}

/** A tool's `execute`, with a time limit for the calls that memory makes. */
export function limitingPrefetch(tool: Tool): Tool['execute'] {
  return (input, options): unknown => {
    if (!isPrefetchId(options.toolCallId)) return tool.execute!(input, options);
    return withinPrefetchLimit(options.abortSignal, async (abortSignal) => {
      let output: unknown = tool.execute!(input, { ...options, abortSignal });
      if (!(Symbol.asyncIterator in Object(output))) return output;
      for await (output of output as AsyncIterable<unknown>);
      return output;
    });
  };
}

function isOpenToCalls({ settings, step, prepared, model }: NextCall, steps: ToolCall[][]) {
  const isForced = (prepared?.toolChoice ?? settings.toolChoice ?? 'auto') !== 'auto';
  const isPrefilled = (prepared?.messages ?? step.messages).at(-1)?.role === 'assistant';
  const options = [settings, prepared].flatMap((each) => [
    each,
    ...Object.values(each?.providerOptions ?? {}),
  ]);
  const call = { model: model.modelId, settings: options, steps };
  return !isForced && !isPrefilled && acceptsPrefetch(call);
}

function isCallable(name: string, { settings, activeTools }: NextCall): boolean {
  const { tools, toolApproval = {}, experimental_toolCallers: callers } = settings;
  const tool = tools?.[name];
  if (!tool?.execute || tool.type === 'provider' || activeTools?.includes(name) === false) {
    return false;
  }
  // In `ai` 7 the model may first have to search for a tool, or reach it only through another.
  if ((tool as { deferLoading?: boolean }).deferLoading || callers?.[name]) return false;
  if (typeof toolApproval === 'function') return true;
  return toolApproval[name] ? runsAtOnce(toolApproval[name]) : !tool.needsApproval;
}

/** The SDK would have the host repair input that its schema refuses, perhaps with a model. */
async function wouldRun({ tool, input }: ToolCall, { settings, step, prepared }: NextCall) {
  const { tools, toolApproval } = settings;
  try {
    const parsed = await asSchema(tools![tool]!.inputSchema).validate?.(input);
    if (parsed?.success === false) return false;
    if (typeof toolApproval !== 'function') return true;
    const call = { type: 'tool-call', toolCallId: newPrefetchId(), toolName: tool };
    const toolCall = { ...call, input: parsed ? (parsed.value as unknown) : input };
    const options = { ...step, ...prepared, tools, toolCall };
    return runsAtOnce(await toolApproval(options));
  } catch {
    // The SDK reports this if the model makes the call.
    return false;
  }
}

function runsAtOnce(status: unknown = 'not-applicable'): boolean {
  const { type = status } = Object(status) as { type?: unknown };
  return type === 'not-applicable' || type === 'approved';
}
