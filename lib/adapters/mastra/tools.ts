import { declaredArguments, isPrefetchId, withinPrefetchLimit } from '../../agent/index.js';

/** A tool that Mastra has yet to build finds the id under `agent`. */
type Context = { toolCallId?: string; agent?: { toolCallId: string }; abortSignal?: AbortSignal };
type Hook = (input: unknown, context: Context, ...rest: unknown[]) => unknown;

/** Mastra makes the first kind when it builds a tool, and the second in `createTool`. */
type Schema = {
  jsonSchema?: object;
  '~standard'?: { jsonSchema?: { input(options: { target: string }): object } };
};

/** What is used of a tool. Mastra has built it, unless a processor has just added it. */
export interface BuiltTool {
  execute?: Hook;
  beforeApproval?: Hook;
  parameters?: Schema;
  inputSchema?: Schema;
  validateInput?: (input: unknown) => { error?: unknown };
  requireApproval?: unknown;
  hasSuspendSchema?: boolean;
  suspendSchema?: unknown;
}

/** What an `Opening` says of the tools. */
export function describeTools(all: Record<string, BuiltTool>) {
  const schemas = Object.entries(all).map(([name, tool]) => [name, schemaOf(tool)] as const);
  return {
    tools: Object.fromEntries(schemas.map(([name, schema]) => [name, declaredArguments(schema)])),
    schemas: Object.fromEntries(schemas),
    uncheckedTools: Object.keys(all).filter((name) => !all[name]!.execute),
  };
}

function schemaOf({ parameters, inputSchema = parameters }: BuiltTool): object {
  try {
    const standard = inputSchema?.['~standard']?.jsonSchema;
    return inputSchema?.jsonSchema ?? standard?.input({ target: 'draft-07' }) ?? {};
  } catch {
    // Mastra reports a broken schema by itself.
    return {};
  }
}

/** Gives the text to return in place of a call, if a check holds it. */
type Check = (input: unknown, callId: string) => Promise<string | undefined>;

const idOf = (context: Context) => context.toolCallId ?? context.agent!.toolCallId;

/** A copy of the tool that asks `check` before it runs, and before a person is asked to approve. */
export function checkedTool(tool: BuiltTool, check: Check): BuiltTool {
  if (!tool.execute) return tool;
  const execute: Hook = async (input, context, ...rest) => {
    const text = await check(input, idOf(context));
    if (text) throw new Error(text);
    if (!isPrefetchId(idOf(context))) return tool.execute!(input, context, ...rest);
    return withinPrefetchLimit(context.abortSignal, async (abortSignal) =>
      tool.execute!(input, { ...context, abortSignal }, ...rest),
    );
  };
  const beforeApproval: Hook = async (input, context, ...rest) => {
    const error = await check(input, idOf(context));
    return error
      ? { proceed: false, output: { error } }
      : tool.beforeApproval?.(input, context, ...rest);
  };
  // Mastra marks tools and their hooks with symbols, as for authorisation. Those have to stay.
  Object.assign(beforeApproval, tool.beforeApproval);
  return Object.create(Object.getPrototypeOf(tool) as object, {
    ...Object.getOwnPropertyDescriptors(tool),
    ...Object.getOwnPropertyDescriptors({ execute, beforeApproval }),
  }) as BuiltTool;
}
