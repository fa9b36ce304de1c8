import * as z from 'zod';
import { identifier, listOf } from '../../model/fields.js';
import { declaredArguments } from '../declared-arguments.js';
import type { DeclaredTools, ToolSchemas, Turn } from '../transcript.js';
import { anything, chosenBy, fieldsOf, fromJsonText } from './shapes.js';

const MOST_NAMES = 2_000;

/** A name with spaces or other signs in it was most likely made up by the model. */
const TOOL_NAME = /^[\p{L}\p{M}\p{N}_.:/-]{1,128}$/u;

type Declared = [name: string, argumentNames: string[]][];

const named = identifier.transform((name): Declared => [[name, []]]);

/** OpenAI, Anthropic and the AI SDK each have their own name for the schema. */
const definition = z
  .object({ name: identifier, parameters: anything, input_schema: anything, inputSchema: anything })
  .transform(({ name, parameters, input_schema, inputSchema }): Declared => [
    [name, declaredArguments(fromJsonText(parameters ?? input_schema ?? inputSchema))],
  ]);

const nested = (field: string) =>
  z.object({ [field]: definition }).transform((tool) => tool[field]!);
const [inFunction, inCustom] = [nested('function'), nested('custom')];

/** The calls of `web_search_preview` and `web_search_2025_08_26` alike are of `web_search`. */
const builtIn = z
  .object({ type: identifier, allowed_tools: anything })
  .transform(({ type, allowed_tools: allowed }): Declared => {
    const names = type === 'mcp' ? allowed : [type.replace(/_(use|preview|\d{4}).*/, '')];
    return Array.isArray(names) ? names.map((name) => [String(name), []]) : [];
  });

const plainTool = chosenBy((value) => {
  const tool = fieldsOf(value);
  if (typeof value === 'string') return named;
  if (tool.function) return inFunction;
  if (tool.custom) return inCustom;
  return tool.name === undefined && tool.type && tool.type !== 'function' ? builtIn : definition;
});

const namespace = z
  .object({ tools: listOf(plainTool, MOST_NAMES) })
  .transform(({ tools }) => tools.flat());

const toolList = listOf(
  chosenBy((tool) => (fieldsOf(tool).type === 'namespace' ? namespace : plainTool)),
  MOST_NAMES,
).transform((tools) => Object.fromEntries(tools.flat()));

const toolMap = z.record(identifier, listOf(identifier, MOST_NAMES));

/** The tools of a request in any supported format, their names, or each name's argument names. */
export const declaredTools = z.preprocess(
  fromJsonText,
  chosenBy<DeclaredTools>((tools) => {
    if (Array.isArray(tools)) return toolList;
    if (typeof tools === 'object' && tools !== null) return toolMap;
    return 'must be a list of names or of tool definitions, or a map from each name to its argument names';
  }),
);

/** The input schemas among tools that `declaredTools` has accepted. */
export function schemasIn(tools: unknown): ToolSchemas {
  const list = fromJsonText(tools);
  const entries = (Array.isArray(list) ? list : []).flatMap(
    (listed: unknown): [string, unknown][] => {
      const tool = fieldsOf(fieldsOf(listed).function ?? listed);
      if (tool.type === 'namespace') return Object.entries(schemasIn(tool.tools));
      const schema = fromJsonText(tool.parameters ?? tool.input_schema ?? tool.inputSchema);
      return schema ? [[String(tool.name), schema]] : [];
    },
  );
  return Object.fromEntries(entries);
}

export const isPossibleToolName = (name: string) => TOOL_NAME.test(name);

/** For a log that declares no tools: those that it calls, with no argument names. */
export function toolsCalledIn(turns: Turn[]): DeclaredTools {
  const names = turns.flatMap(({ steps = [] }) => steps.flat().map(({ tool }) => tool));
  return Object.fromEntries(names.filter(isPossibleToolName).map((name) => [name, []]));
}
