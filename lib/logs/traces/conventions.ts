import { fieldsOf, fromJsonText } from '../../transcript/formats/shapes.js';
import type { Fields } from '../../transcript/formats/shapes.js';
import { listUnder } from './otlp.js';

// Where each convention keeps a model call and a tool call among a span's attributes.

/** Messages and tools in any supported format, or as JSON text. */
export interface ModelAttributes {
  input?: unknown;
  output?: unknown;
  system?: unknown;
  tools?: unknown;
  /** The messages were spread over many attributes, of which an SDK keeps only 128 by default. */
  isFlattened?: boolean;
}

const MODEL_OPERATIONS: unknown[] = ['chat', 'generate_content', 'text_completion'];

const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);
const firstOf = (list: unknown) => (Array.isArray(list) ? fieldsOf(list.flat()[0]) : {});

function genAi(attributes: Fields): ModelAttributes | undefined {
  const input = attributes['gen_ai.input.messages'];
  if (input === undefined) return undefined;
  const output = fromJsonText(attributes['gen_ai.output.messages']);
  return {
    input,
    output,
    system: fromJsonText(attributes['gen_ai.system_instructions']),
    tools: attributes['gen_ai.tool.definitions'],
  };
}

/** OpenLLMetry wrote these before the conventions had messages. */
function flattenedGenAi(attributes: Fields): ModelAttributes | undefined {
  const messagesUnder = (prefix: string) =>
    listUnder(attributes, prefix).map((message) => ({
      role: 'assistant',
      ...message,
      tool_calls: listUnder(message, 'tool_calls'),
    }));
  const input = unlessEmpty(messagesUnder('gen_ai.prompt'));
  const functions = listUnder(attributes, 'llm.request.functions');
  const tools = unlessEmpty(functions.map((it) => ({ parameters: it.arguments, ...it })));
  return input && { input, output: messagesUnder('gen_ai.completion'), tools, isFlattened: true };
}

/** Up to version 6, the AI SDK has its messages in attributes of its own. */
function aiSdk(attributes: Fields): ModelAttributes | undefined {
  const { 'ai.prompt.messages': input, 'ai.response.text': text = '' } = attributes;
  if (input === undefined) return undefined;
  const calls = [fromJsonText(attributes['ai.response.toolCalls']) ?? []].flat();
  const parts = calls.map((call) => ({ ...fieldsOf(call), type: 'tool-call' }));
  const tools = attributes['ai.prompt.tools'];
  return { input, output: [{ role: 'assistant', content: [text, ...parts] }], tools };
}

function openInferenceMessage(message: Fields) {
  const callOf = (call: Fields) => ({
    id: call['tool_call.id'],
    name: call['tool_call.function.name'],
    arguments: call['tool_call.function.arguments'],
  });
  const parts = listUnder(message, 'message.contents');
  const texts = parts.filter((part) => part['message_content.type'] !== 'reasoning');
  const calls = [...listUnder(message, 'message.tool_calls'), ...parts].map(callOf);
  const { 'message.function_call_name': name, 'message.tool_call_id': id } = message;
  return {
    // Anthropic's results are in the user's role.
    role: id === undefined ? message['message.role'] : 'tool',
    name: message['message.name'],
    content:
      message['message.content'] ??
      texts
        .map((part) => part['message_content.text'])
        .filter((text) => typeof text === 'string')
        .join('\n'),
    tool_call_id: id,
    tool_calls: calls.filter((call) => call.name !== undefined),
    function_call: name && { name, arguments: message['message.function_call_arguments_json'] },
  };
}

/** The request and the response as the SDK had them. They keep ids, errors and calls that the flattened messages lose. */
function openInferenceOriginals(attributes: Fields): ModelAttributes {
  const request = fieldsOf(fromJsonText(attributes['input.value']));
  const response = fieldsOf(fromJsonText(attributes['output.value']));
  const given = request.messages ?? request.input;
  const message =
    firstOf(response.choices).message ??
    firstOf(response.generations).message ??
    (response.role === 'assistant' && 'content' in response ? response : undefined);
  const input = typeof given === 'string' ? [{ role: 'user', content: given }] : given;
  return {
    input: Array.isArray(input) ? input.flat() : undefined,
    output: message ? [message] : response.object === 'response' ? response.output : undefined,
    system: request.system ?? request.instructions,
  };
}

function openInference(attributes: Fields): ModelAttributes[] {
  if (attributes['openinference.span.kind'] !== 'LLM') return [];
  const messagesUnder = (prefix: string) => listUnder(attributes, prefix).map(openInferenceMessage);
  const tools = unlessEmpty(listUnder(attributes, 'llm.tools').map((it) => it['tool.json_schema']));
  const output = messagesUnder('llm.output_messages');
  const input = unlessEmpty(messagesUnder('llm.input_messages'));
  const original = openInferenceOriginals(attributes);
  return [
    ...(original.input ? [{ ...original, output: original.output ?? output, tools }] : []),
    ...(input ? [{ input, output, tools, isFlattened: true }] : []),
  ];
}

/** The forms in which a span has a model's messages, the most faithful first. */
export function modelAttributesOf(attributes: Fields): ModelAttributes[] {
  const forms = [genAi, openInference, flattenedGenAi, aiSdk];
  return forms.flatMap((read) => read(attributes) ?? []);
}

export function isModelSpan(attributes: Fields): boolean {
  return (
    attributes['openinference.span.kind'] === 'LLM' ||
    MODEL_OPERATIONS.includes(attributes['gen_ai.operation.name'] ?? attributes['llm.request.type'])
  );
}

export function toolCallOf(attributes: Fields) {
  const isTool =
    attributes['gen_ai.operation.name'] === 'execute_tool' ||
    attributes['openinference.span.kind'] === 'TOOL' ||
    'ai.toolCall.name' in attributes;
  if (!isTool) return undefined;
  const first = (...names: string[]) => names.map((it) => attributes[it]).find((it) => it != null);
  return {
    id: first('gen_ai.tool.call.id', 'tool_call.id', 'tool.id', 'ai.toolCall.id'),
    tool: first('gen_ai.tool.name', 'tool.name', 'ai.toolCall.name'),
    input: first('gen_ai.tool.call.arguments', 'ai.toolCall.args', 'input.value'),
    output: first('gen_ai.tool.call.result', 'ai.toolCall.result', 'output.value'),
  };
}

/** Whose conversation a span is of. */
export function ownerOf(attributes: Fields) {
  const first = (...names: string[]) => names.map((it) => attributes[it]).find(Boolean);
  const own = 'traceloop.association.properties';
  return {
    conversationId: first(
      ...['gen_ai.conversation.id', 'session.id', 'langfuse.session.id'],
      ...['ai.telemetry.metadata.sessionId', `${own}.session_id`],
    ),
    userId: first(
      ...['user.id', 'enduser.id', 'langfuse.user.id'],
      ...['ai.telemetry.metadata.userId', `${own}.user_id`],
    ),
  };
}
