import { asSchema, tool } from 'ai';
import type { Tool, ToolSet } from 'ai';
import * as z from 'zod';
import { declaredArguments, METADATA_KEY } from '../../agent/index.js';
import type { AgentRun } from '../../agent/index.js';
import { MnemosyneException } from '../../index.js';
import type { HeldCalls } from './held-calls.js';
import { limitingPrefetch } from './prefetch.js';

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
  held: HeldCalls,
  find: AgentRun['find'],
): ToolSet | undefined {
  const execute = async ({ request }: { request: string }) =>
    (await find(request)) ?? 'No procedure is known for this.';
  function observe(name: string, original: Tool): Tool {
    if (isFindProcedure(original)) return { ...original, execute };
    const marking = changed(original, markingErrors(original));
    if (!original.execute) return marking;
    const limited = changed(marking, { execute: limitingPrefetch(original) });
    return changed(limited, held.hooksFor(name, limited));
  }
  return (
    tools &&
    Object.fromEntries(Object.entries(tools).map(([name, each]) => [name, observe(name, each)]))
  );
}

/** A tool may be an instance of a class, whose methods a plain copy would lose. */
function changed(original: Tool, changes: Partial<Tool>): Tool {
  const copy = Object.create(Object.getPrototypeOf(original) as object) as Tool;
  return Object.assign(copy, original, changes);
}

/**
 * `@ai-sdk/mcp` drops `isError` as it turns a result into a message. Messages are all that there is
 * of an approved call or an earlier turn, so the failure is noted in their metadata.
 */
function markingErrors(original: Tool): Partial<Tool> {
  if (!original.toModelOutput) return {};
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
  return { toModelOutput };
}

const schemaByTool = new WeakMap<Tool, Promise<object>>();

/** The SDK reports a broken schema by itself. */
function schemaOf(each: Tool): Promise<object> {
  const read = async () => asSchema(each.inputSchema).jsonSchema;
  const schema = schemaByTool.get(each) ?? read().catch(() => ({}));
  schemaByTool.set(each, schema);
  return schema;
}

/** What the core needs to know of the tools that can be steps of a procedure. */
export function declareTools(tools: ToolSet = {}) {
  const own = Object.entries(tools).filter(([, each]) => !isFindProcedure(each));
  const schemas = Promise.all(
    own.map(async ([name, each]) => [name, await schemaOf(each)] as const),
  );
  return {
    tools: schemas.then((all) =>
      Object.fromEntries(all.map(([name, schema]) => [name, declaredArguments(schema)])),
    ),
    schemas: schemas.then((all) => Object.fromEntries(all)),
    uncheckedTools: own.flatMap(([name, each]) => (each.execute ? [] : name)),
  };
}
