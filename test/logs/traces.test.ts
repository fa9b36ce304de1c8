import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { called, reply, user } from '../agent/chat-logs.js';
import { FIXTURES, KETTLE, read, sketch } from './support.js';

const toRequest = (spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const readSpans = (spans) => read([toRequest(spans)], 65_536);
const spansOf = (name) =>
  FIXTURES[name]
    .trim()
    .split('\n')
    .flatMap((line) => JSON.parse(line).resourceSpans)
    .flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans));

let clock = 0;
/** A span that begins after the one made before it. */
function span(attributes, fields = {}) {
  const text = (value) => (typeof value === 'string' ? value : JSON.stringify(value));
  return {
    traceId: 't1',
    spanId: `s${++clock}`,
    startTimeUnixNano: `${clock}000000000`,
    endTimeUnixNano: `${clock}500000000`,
    attributes: Object.entries(attributes).map(([key, value]) => ({
      key,
      value: { stringValue: text(value) },
    })),
    ...fields,
  };
}

const model = (input, output, fields = {}, attributes = {}) =>
  span(
    {
      ...{ 'gen_ai.input.messages': input, 'gen_ai.output.messages': [output] },
      ...{ 'gen_ai.tool.definitions': ['a', 'b'], ...attributes },
    },
    fields,
  );
const tool = (name, fields = {}) =>
  span({ 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name }, fields);

const ERROR = { status: { code: 2, message: 'no' } };
const [ask, again, answer] = [user('q'), user('r'), reply('Done.')];
const [callA, resultA] = called('a');
const [callB, resultB] = called('b');
const turn = (fields = {}, attributes = {}) => [
  model([ask], callA, fields, attributes),
  model([ask, callA, resultA], answer, fields, attributes),
];

describe('the spans of a conversation', () => {
  it('may come in any order, and more than once', async () => {
    const spans = spansOf('otlp-genai-ai-sdk');
    const twice = [...spans, ...spans];
    const property = fc.asyncProperty(
      fc.shuffledSubarray(twice, { minLength: twice.length }),
      async (shuffled) => {
        const found = await read(shuffled.map((it) => toRequest([it])));
        expect(found.map(sketch)).toEqual([KETTLE]);
        expect(found[0]).toMatchObject({ subjectId: 'ada', startedAt: expect.any(Date) });
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 10 });
  });

  it.each([
    ['an indented file', (request) => JSON.stringify(request, null, 1)],
    ['an array', (request) => JSON.stringify([request])],
  ])('may be in %s', async (_, write) => {
    const found = await read(write(toRequest(spansOf('otlp-genai-openllmetry'))));
    expect(found.map(sketch)).toEqual([KETTLE]);
  });

  it.each([
    [
      'a history without calls',
      () => [...turn(), model([ask, answer, again], callB)],
      ['q: [a] []', 'r: [b]'],
    ],
    ['no history', () => [...turn(), model([again], callB)], ['q: [a] []', 'r: [b]']],
    [
      'a call that is repeated',
      () => [
        model([ask], callA),
        model([ask, callA, resultA], callA),
        model([ask, callA, resultA, callA, resultA], answer),
      ],
      ['q: [a] [a] []'],
    ],
    [
      'a span that was lost',
      () => [model([ask], callA), model([ask, callA, resultA, callB, resultB], answer)],
      ['q: [a] [b] []'],
    ],
    ['a retry', () => [model([ask], answer, ERROR), ...turn()], ['q: [a] []']],
    ['two instrumentations', () => [model([ask], callA), ...turn()], ['q: [a] []']],
    [
      'a call for a title',
      () => [model([user('Name this')], answer, {}, { 'gen_ai.tool.definitions': [] }), ...turn()],
      ['q: [a] []'],
    ],
    [
      'an agent inside a tool',
      () => [
        model([ask], callA),
        tool('a', { spanId: 'outer' }),
        model([again], callB, { parentSpanId: 'outer' }),
        tool('b', { parentSpanId: 'outer' }),
        model([ask, callA, resultA], answer),
      ],
      ['q: [a] []'],
    ],
    [
      "an error that only the tool's span shows",
      () => [model([ask], callA), tool('a', ERROR), model([ask, callA, resultA], answer)],
      ['q: [a!] []'],
    ],
    [
      'a tool that no message names',
      () => [model([ask], reply('Let me see.')), tool('b'), tool('a', ERROR)],
      ['q: [] [b] [a!]'],
    ],
  ])('are joined with %s', async (_, make, turns) => {
    expect((await readSpans(make())).map(sketch)).toEqual([turns]);
  });

  it('are not joined across users, or without an id of their conversation', async () => {
    const of = (traceId, id) => turn({ traceId }, { 'session.id': '1', 'user.id': id });
    const found = await readSpans([
      ...of('t1', 'ada'),
      ...of('t2', 'bob'),
      ...turn({ traceId: 't3' }),
      ...turn({ traceId: 't4' }),
    ]);
    expect(found.map(({ subjectId }) => subjectId)).toEqual(['ada', 'bob', undefined, undefined]);
  });

  it('do not date a history that began before them, which an erase may have taken', async () => {
    const [found] = await readSpans([model([ask, answer, again], callB)]);
    expect(found).toMatchObject({ startedAt: undefined, endedAt: expect.any(Date) });
  });

  it.each([
    ['error', () => [model([ask], callA), model([ask, callA, resultA], answer, ERROR)]],
    [
      'incomplete_history',
      () => [model([ask], callA), model([ask, callA, user('Result')], answer)],
    ],
  ])('may show no whole run: %s', async (flaw, make) => {
    expect(await readSpans(make())).toMatchObject([{ flaw }]);
  });

  it('are found again in a file that is too large to group in memory', async () => {
    const long = { ...resultA, content: 'x'.repeat(50_000) };
    const ids = Array.from({ length: 100 }, (_, index) => `user ${index}`);
    const inTrace = (id, trace, input, output) =>
      model(input, output, { traceId: `${id} ${trace}` }, { 'session.id': id, 'user.id': id });
    const found = await readSpans([
      ...ids.map((id) => inTrace(id, 1, [ask], callA)),
      ...ids.map((id) => inTrace(id, 2, [ask, callA, long], callB)),
    ]);
    expect(found.map(({ subjectId }) => subjectId).sort()).toEqual(ids.toSorted());
    expect(new Set(found.flatMap(sketch))).toEqual(new Set(['q: [a] [b]']));
  });
});

it.each([
  [[span({ 'http.route': '/' })], 'no span has the messages of a model call'],
  [
    [span({ 'gen_ai.operation.name': 'chat' }), tool('a')],
    'trace t1: its model spans have no messages',
  ],
  [[model('[{"role":"us', answer)], 'span 1: input: is not JSON, or was cut off'],
  [
    [model([ask], reply([{ type: 'teleport' }]))],
    'span 1: output[0].content[0]: has the type "teleport"',
  ],
  [
    [span({ 'gen_ai.prompt.0.role': 'user' }, { droppedAttributesCount: 3 })],
    'span 1: lost attributes',
  ],
])('refuses traces that cannot be read rightly (%#)', async (spans, problem) => {
  await expect(readSpans(spans)).rejects.toThrow(problem);
});
