import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { newPrefetchId, renderAdvice } from 'nestjs-mnemosyne/agent';
import { called, calling, chat, reply, request, result, user } from '../agent/chat-logs.js';
import { FIXTURES, KETTLE, read, sketch, toLines } from './support.js';

const ask = user('q');
const readOne = async (messages, fields = {}) => (await read([{ messages, ...fields }]))[0];

describe('what each SDK and instrumentation writes', () => {
  it.each(Object.keys(FIXTURES))('gives the same transcript from %s', async (name) => {
    const conversations = await read(FIXTURES[name]);
    expect(conversations.map(sketch)).toEqual([KETTLE]);

    const [{ turns, system, flaw, tools, declaresTools }] = conversations;
    expect({ system, flaw }).toEqual({ system: 'You help customer C-17.', flaw: undefined });
    expect(turns.map(({ answer }) => answer)).toEqual(['Shall I refund it?', 'You got a voucher.']);
    expect(turns.flatMap(({ steps }) => steps.flat())).toMatchObject([
      { input: { orderId: 'A-1' }, output: 'delivered' },
      { input: { item: 'kettle' }, output: 'refundable' },
      {
        input: { to: 'card' },
        output: expect.stringMatching(/The card was declined|^An error occurred/),
      },
      { input: { to: 'voucher' }, output: 'refunded' },
    ]);
    expect(tools.refund).toEqual(declaresTools ? ['orderId', 'to'] : []);
    expect(declaresTools).toBe(!/^(ai-sdk|langchain|openai-agents)/.test(name));
  });

  it.each(Object.keys(FIXTURES))('marks a prefetched call in %s by its id', async (name) => {
    const [{ turns }] = await read(FIXTURES[name].replaceAll('call_10', newPrefetchId()));
    // That version of OpenLLMetry records no ids.
    const mark = name === 'otlp-genai-flattened' ? undefined : true;
    expect(turns[0].steps[0].map(({ prefetched }) => prefetched)).toEqual([mark, undefined]);
  });
});

const toolUse = (name, type = 'tool_use') => ({ type, id: name, name, input: {} });
const ui = (...parts) => ({ role: 'assistant', parts });
const uiTool = (name, state, fields = {}) => ({ type: `tool-${name}`, state, ...fields });
const modelCall = reply([{ type: 'tool-call', toolCallId: '1', toolName: 'a', input: {} }]);
const modelResult = (output) => ({
  role: 'tool',
  content: [{ type: 'tool-result', toolCallId: '1', toolName: 'a', output }],
});
const aiMessage = { type: 'ai', content: [toolUse('a')], tool_calls: [{ id: '1', name: 'a' }] };
const toolMessage = (fields) => ({ type: 'tool', content: 'no', tool_call_id: '1', ...fields });

describe("a format's own sign of how a call went", () => {
  it.each([
    [
      "Anthropic's is_error",
      [reply([toolUse('a')]), user([{ type: 'tool_result', tool_use_id: 'a', is_error: true }])],
      '[a!]',
    ],
    [
      "the error of Anthropic's server tool",
      [
        reply([
          toolUse('web_search', 'server_tool_use'),
          {
            ...{ type: 'web_search_tool_result', tool_use_id: 'web_search' },
            content: { type: 'web_search_tool_result_error', error_code: 'unavailable' },
          },
        ]),
      ],
      '[web_search!]',
    ],
    [
      "the status and error of OpenAI's built-in tools",
      [
        { type: 'web_search_call', status: 'failed' },
        { type: 'web_search_call', status: 'completed' },
        { type: 'mcp_call', name: 'a', arguments: '{}', error: 'no' },
      ],
      '[web_search! web_search a!]',
    ],
    ["the AI SDK's error", [modelCall, modelResult({ type: 'error-json', value: {} })], '[a!]'],
    ["the AI SDK's denial", [modelCall, modelResult({ type: 'execution-denied' })], '[a?]'],
    [
      'the state of a UI part',
      [
        ui(
          uiTool('a', 'output-error'),
          uiTool('a', 'output-available'),
          uiTool('b', 'output-denied'),
        ),
      ],
      '[a! a b?]',
    ],
    ["LangChain's status", [aiMessage, toolMessage({ status: 'error' })], '[a!]'],
    [
      "LangChain's rejection",
      [aiMessage, toolMessage({ additional_kwargs: { lc_data: { decision: 'reject' } } })],
      '[a?]',
    ],
    [
      "OpenTelemetry's result",
      [
        ui({ type: 'tool_call', id: '1', name: 'a' }),
        { role: 'tool', parts: [{ type: 'tool_call_response', id: '1', result: { ok: false } }] },
      ],
      '[a!]',
    ],
  ])('counts: %s', async (_, messages, steps) => {
    expect(sketch(await readOne([ask, ...messages]))).toEqual([`q: ${steps}`]);
  });
});

describe('a conversation that shows no whole run', () => {
  const summary = { type: 'human', content: '', additional_kwargs: { lc_source: 'summarization' } };

  it.each([
    ['incomplete_history', [summary, ...chat('q', 'a')]],
    ['incomplete_history', [{ ...user('so far'), summary: true }, ...chat('q', 'a')]],
    ['incomplete_history', [result({ id: '1' }), ...called('a')]],
    ['incomplete_history', [ask, { type: 'item_reference', id: 'fc_1' }, ...called('a')]],
    [
      'paused',
      [
        ask,
        reply([toolUse('a'), toolUse('b'), { type: 'tool-approval-request' }]),
        result({ id: 'a' }),
      ],
    ],
    ['paused', [ask, ...called('a'), ui(uiTool('b', 'approval-requested'))]],
    ['paused', [ask, ...called('a'), { type: 'mcp_approval_request', name: 'b' }]],
  ])('is marked as %s (%#)', async (flaw, messages) => {
    expect(await readOne(messages)).toMatchObject({ flaw });
  });
});

it("takes memory's own text out of a log of requests", async () => {
  const lessons = ['person', 'errors'].map((origin) => ({
    origin,
    tool: 'a',
    text: 'Mind this.',
    error: 'no',
  }));
  const [written, learned] = lessons.map((it) =>
    renderAdvice({ procedures: [], next: [], lessons: [it] }, { a: [] }),
  );
  const { turns } = await readOne([
    user(`q\n\n${written}`),
    ...called('a', `{"id":1}\n\n${learned}`),
  ]);
  expect(turns).toMatchObject([{ question: 'q', steps: [[{ output: '{"id":1}' }]] }]);
});

describe('a fine-tuning file', () => {
  const parameters = { type: 'object', properties: { id: {} } };

  it.each([
    [{ functions: [{ name: 'a', parameters }] }, { a: ['id'] }],
    [{ tools: JSON.stringify([{ function: { name: 'a', parameters } }]) }, { a: ['id'] }],
    [{ tools: [{ name: 'a', parameters: { properties: null, anyOf: null } }] }, { a: [] }],
    [{ tools: [{ type: 'web_search_preview' }, 'a'] }, { web_search: [], a: [] }],
    [{ tools: [{ type: 'web_search_20250305', name: 'web_search' }] }, { web_search: [] }],
    [{ tools: [{ type: 'mcp', allowed_tools: ['a'] }] }, { a: [] }],
    [
      { tools: [{ type: 'namespace', name: 'n', tools: [{ name: 'a', parameters }] }] },
      { a: ['id'] },
    ],
  ])('declares tools as %j', async (fields, tools) => {
    expect((await readOne(chat('q', 'a'), fields)).tools).toEqual(tools);
  });

  it('has no example in a message with a weight of 0', async () => {
    const [wrong, right] = [request('a'), request('b')];
    const messages = [
      ask,
      { ...calling(wrong), weight: 0 },
      result(wrong),
      { ...calling(right), weight: 1 },
    ];
    const conversation = await readOne(messages);
    expect([sketch(conversation), conversation.unweightedCalls]).toEqual([['q: [a?] [b]'], 1]);
  });
});

describe('a shape that may hold a call', () => {
  it.each([
    [
      reply([{ type: 'tool-invocation' }]),
      'messages[1].content[0]: has the type "tool-invocation"',
    ],
    [reply([{ toolUse: { name: 'MARKER' } }]), 'content[0]: has the fields {toolUse}'],
    [{ role: 'model', parts: [{ functionCall: {} }] }, 'parts[0]: has the fields {functionCall}'],
    [{ ...reply(), toolCalls: [{ name: 'MARKER' }] }, 'messages[1]: has calls in "toolCalls"'],
    [{ type: 'teleport_call' }, 'messages[1]: has the type "teleport_call"'],
    [{ role: 'assistant', type: 'teleport_call' }, 'has the type "teleport_call"'],
    [{ from: 'gpt', value: 'MARKER' }, 'has the fields {from, value}'],
    [reply([{ type: 'MARKER 1' }]), 'has the fields {type}'],
    [reply('<tool_call>MARKER</tool_call>'), 'has tool calls as text, after "<tool_call>"'],
    [[reply('MARKER'), result({ id: '1' })], 'has results of tools, but no call'],
  ])('is refused by name (%#)', async (messages, problem) => {
    const { message } = await readOne([ask, messages].flat()).catch((error) => error);
    expect(message).toContain(problem);
    expect(message).not.toContain('MARKER');
  });
});

describe('the form of a file', () => {
  const records = [{ messages: chat('水壶', 'a') }, { messages: chat('q', 'b') }];
  const lists = records.map(({ messages }) => messages);
  const indented = (value) => JSON.stringify(value, null, 2);

  it.each([
    ['an array', JSON.stringify(records)],
    ['an indented array from Windows', `\uFEFF\r\n${indented(records).replaceAll('\n', '\r\n')}`],
    ['indented objects', records.map(indented).join('\n')],
    ['an array of arrays of messages', JSON.stringify(lists)],
    ['lines of arrays of messages', toLines(lists)],
    ['messages as JSON text', lists.map((it) => ({ messages: JSON.stringify(it) }))],
  ])('may be %s', async (_, log) => {
    expect((await read(log, 7)).map(sketch)).toEqual([['水壶: [a] []'], ['q: [b] []']]);
  });

  it('does not change what a conversation is known by', async () => {
    const awkward = JSON.parse('{"__proto__":{"a":1},"\\ud83d":"\\ud83d \\ude00😀\\u0000"}');
    const values = fc.sample(fc.jsonValue({ stringUnit: 'binary' }), { seed: 1, numRuns: 50 });
    const log = [awkward, ...values].map((extra) => ({ ...records[0], extra }));
    const keysIn = async (log) => (await read(log)).map(({ key }) => key);
    expect(await keysIn(indented(log))).toEqual(await keysIn(log));
  });

  it.each([
    [JSON.stringify(records).slice(0, -9), 'item 2: is not JSON, or is cut off'],
    [JSON.stringify(records).slice(0, -1), 'item 3: is not JSON, or is cut off'],
    [JSON.stringify([records[0], 7]), 'item 2: messages: is required'],
    [Buffer.from('[{"messages":"é"}]', 'latin1'), 'item 1: is not UTF-8 text'],
    [`["${'a'.repeat(17_000_000)}`, 'item 1: is longer than 16777216 characters'],
  ])('is refused at the place of its fault (%#)', async (log, problem) => {
    await expect(read(log, 65_536)).rejects.toThrow(problem);
  });
});
