import { asSchema, tool } from 'ai';
import type { Tool, ToolSet } from 'ai';
import * as z from 'zod';
import { declaredArguments, METADATA_KEY } from '../../agent/index.js';
import type { AgentRun, DeclaredTools } from '../../agent/index.js';
import { MnemosyneException } from '../../index.js';

/**
 * Lets the model look procedures up by itself. List it among the tools as `find_procedure`:
 * `withMemory` binds it to the scope of each call, which the model cannot choose.
 */
export const findProcedure: Tool<{ request: string }, string> = tool({
  description: 'Looks up the steps that worked for similar requests, with their track record.',
  inputSchema: z.object({ request: z.string().describe('The task, as a user would ask for it.') }),
  execute: (): string => {
    throw new MnemosyneException('Validation', 'findProcedure has no scope: use withMemory(run)');
  },
});

const isFindProcedure = ({ execute }: Tool) => execute === findProcedure.execute;

export function observeTools(
  tools: ToolSet | undefined,
  find: AgentRun['find'],
): ToolSet | undefined {
  const execute = async ({ request }: { request: string }) =>
    (await find(request)) ?? 'No procedure is known for this.';
  const observe = (each: Tool) =>
    isFindProcedure(each) ? { ...each, execute } : markingErrors(each);
  return (
    tools && Object.fromEntries(Object.entries(tools).map(([name, each]) => [name, observe(each)]))
  );
}

/**
 * `@ai-sdk/mcp` drops `isError` as it turns a result into a message. Messages are all that there is
 * of an approved call or an earlier turn, so the failure is noted in their metadata.
 */
function markingErrors(original: Tool): Tool {
  if (!original.toModelOutput) return original;
  const toModelOutput: Tool['toModelOutput'] = async (result) => {
    const output = await original.toModelOutput!(result);
    const { isError } = Object(result.output) as { isError?: unknown };
    if (isError !== true || output.type !== 'content') return output;
    const value = output.value.map((part) =>
      part.type === 'text'
        ? { ...part, providerOptions: { ...part.providerOptions, [METADATA_KEY]: { isError } } }
        : part,
    );
    return { ...output, value };
  };
  return { ...original, toModelOutput };
}

const argumentsByTool = new WeakMap<Tool, Promise<string[]>>();

async function argumentsOf({ inputSchema }: Tool): Promise<string[]> {
  return declaredArguments(await asSchema(inputSchema).jsonSchema);
}

/** The tools that can be steps of a procedure. The SDK reports a broken schema by itself. */
export async function declareTools(tools: ToolSet = {}): Promise<DeclaredTools> {
  const declared: [string, string[]][] = [];
  for (const [name, each] of Object.entries(tools)) {
    if (isFindProcedure(each)) continue;
    if (!argumentsByTool.has(each))
      argumentsByTool.set(
        each,
        argumentsOf(each).catch(() => []),
      );
    declared.push([name, await argumentsByTool.get(each)!]);
  }
  return Object.fromEntries(declared);
}
