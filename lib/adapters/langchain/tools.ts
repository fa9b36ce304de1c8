import { isStructuredTool } from '@langchain/core/tools';
import type { StructuredToolInterface } from '@langchain/core/tools';
import { toJsonSchema } from '@langchain/core/utils/json_schema';
import { declaredArguments } from '../../agent/index.js';
import type { DeclaredTools } from '../../agent/index.js';

/** Leaves out tools that the provider runs, whose calls are not among a message's `tool_calls`. */
export function clientTools(tools: unknown[]): StructuredToolInterface[] {
  return (tools as StructuredToolInterface[]).filter(isStructuredTool);
}

const argumentsByTool = new WeakMap<StructuredToolInterface, string[]>();

function argumentsOf({ schema }: StructuredToolInterface): string[] {
  try {
    return declaredArguments(toJsonSchema(schema));
  } catch {
    // Whether the agent can work with such a schema is for its model to say.
    return [];
  }
}

export function declareTools(tools: Iterable<StructuredToolInterface>): DeclaredTools {
  return Object.fromEntries(
    Array.from(tools, (tool) => {
      const names = argumentsByTool.get(tool) ?? argumentsOf(tool);
      argumentsByTool.set(tool, names);
      return [tool.name, names];
    }),
  );
}
