import { isStructuredTool } from '@langchain/core/tools';
import type { StructuredToolInterface } from '@langchain/core/tools';
import { toJsonSchema } from '@langchain/core/utils/json_schema';
import { declaredArguments } from '../../agent/index.js';
import type { DeclaredTools } from '../../agent/index.js';

/** Leaves out tools that the provider runs, whose calls are not among a message's `tool_calls`. */
export function clientTools(tools: unknown[]): StructuredToolInterface[] {
  return (tools as StructuredToolInterface[]).filter(isStructuredTool);
}

const schemaByTool = new WeakMap<StructuredToolInterface, object>();

function schemaOf(tool: StructuredToolInterface): object {
  try {
    if (!schemaByTool.has(tool)) schemaByTool.set(tool, toJsonSchema(tool.schema));
  } catch {
    // Whether the agent can work with such a schema is for its model to say.
    schemaByTool.set(tool, {});
  }
  return schemaByTool.get(tool)!;
}

export function schemasOf(tools: Iterable<StructuredToolInterface>): Record<string, object> {
  return Object.fromEntries(Array.from(tools, (tool) => [tool.name, schemaOf(tool)]));
}

export function declareTools(tools: Iterable<StructuredToolInterface>): DeclaredTools {
  return Object.fromEntries(
    Array.from(tools, (tool) => [tool.name, declaredArguments(schemaOf(tool))]),
  );
}
