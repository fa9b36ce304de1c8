import type { ToolCall } from 'nestjs-mnemosyne/agent';

export type Turns = { question: string; calls: ToolCall[] }[];

/** How a format writes a user's message, an answer, and a call with its result. */
export interface Format {
  user(text: string): object;
  answer(text: string): object;
  step(id: string, call: ToolCall): object[];
}

const inRoles = {
  user: (content: string) => ({ role: 'user', content }),
  answer: (content: string) => ({ role: 'assistant', content }),
};

const inParts = (key: 'text' | 'content') => ({
  user: (text: string) => ({ role: 'user', parts: [{ type: 'text', [key]: text }] }),
  answer: (text: string) => ({ role: 'assistant', parts: [{ type: 'text', [key]: text }] }),
});

export const FORMATS = {
  'OpenAI chat': {
    ...inRoles,
    step: (id, { tool: name, input, output: content }) => [
      {
        ...inRoles.answer(''),
        tool_calls: [
          { id, type: 'function', function: { name, arguments: JSON.stringify(input) } },
        ],
      },
      { role: 'tool', tool_call_id: id, content },
    ],
  },
  'OpenAI Responses': {
    ...inRoles,
    step: (id, { tool: name, input, output }) => [
      { type: 'function_call', call_id: id, name, arguments: JSON.stringify(input) },
      { type: 'function_call_output', call_id: id, output },
    ],
  },
  Anthropic: {
    ...inRoles,
    step: (id, { tool: name, input, output: content }) => [
      { role: 'assistant', content: [{ type: 'tool_use', id, name, input }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content }] },
    ],
  },
  'AI SDK': {
    ...inRoles,
    step: (toolCallId, { tool: toolName, input, output: value }) => [
      { role: 'assistant', content: [{ type: 'tool-call', toolCallId, toolName, input }] },
      {
        role: 'tool',
        content: [{ type: 'tool-result', toolCallId, toolName, output: { type: 'text', value } }],
      },
    ],
  },
  'AI SDK UI': {
    ...inParts('text'),
    step: (toolCallId, { tool, input, output }) => [
      {
        role: 'assistant',
        parts: [{ type: `tool-${tool}`, toolCallId, state: 'output-available', input, output }],
      },
    ],
  },
  LangChain: {
    user: (content) => ({ type: 'human', data: { content } }),
    answer: (content) => ({ type: 'ai', data: { content } }),
    step: (id, { tool: name, input: args, output: content }) => [
      { type: 'ai', data: { content: '', tool_calls: [{ id, name, args }] } },
      { type: 'tool', data: { content, name, tool_call_id: id } },
    ],
  },
  OpenTelemetry: {
    ...inParts('content'),
    step: (id, { tool: name, input, output: response }) => [
      { role: 'assistant', parts: [{ type: 'tool_call', id, name, arguments: input }] },
      { role: 'tool', parts: [{ type: 'tool_call_response', id, response }] },
    ],
  },
} satisfies Record<string, Format>;

export function messagesOf(turns: Turns, format: Format = FORMATS['OpenAI chat']): object[] {
  return turns.flatMap(({ question, calls }, turn) => [
    format.user(question),
    ...calls.flatMap((call, index) => format.step(`call-${turn}-${index}`, call)),
    format.answer('Anything else?'),
  ]);
}

/** The attributes of a model call's span, in each convention. */
export const CONVENTIONS = {
  GenAI: (input: object[], output: object) => ({
    'gen_ai.input.messages': JSON.stringify(input),
    'gen_ai.output.messages': JSON.stringify([output]),
  }),
  OpenInference: (messages: object[], message: object) => ({
    'openinference.span.kind': 'LLM',
    'input.value': JSON.stringify({ messages }),
    'output.value': JSON.stringify({ choices: [{ message }] }),
  }),
};

/** OTLP JSON with a span for each model call, which repeats all the messages before it. */
export function traceOf(traceId: string, turns: Turns, convention: keyof typeof CONVENTIONS) {
  const messages = messagesOf(turns) as { role: string }[];
  const spanAt = (at: number) => ({
    ...{ traceId, spanId: `${at}`, startTimeUnixNano: at, endTimeUnixNano: at },
    attributes: Object.entries(CONVENTIONS[convention](messages.slice(0, at), messages[at]!)).map(
      ([key, stringValue]) => ({ key, value: { stringValue } }),
    ),
  });
  const spans = messages.flatMap(({ role }, at) => (role === 'assistant' ? spanAt(at) : []));
  return { resourceSpans: [{ scopeSpans: [{ spans }] }] };
}
