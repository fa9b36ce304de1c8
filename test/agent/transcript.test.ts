import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { declaredArguments, toCapture } from 'nestjs-mnemosyne/agent';
import { stepsOf, TOOLS } from './agent-app.js';

const graphOf = (steps, options?) =>
  toCapture({ question: 'q', tools: TOOLS, steps }, options)?.graph;

it('makes an impersonal chain of tools and argument names', () => {
  const steps = [
    [{ tool: 'find_order', input: { orderId: 'A-1' } }],
    [{ tool: 'refund', input: { reason: 'broken', orderId: 'A-1' }, output: 'ok' }],
  ];
  expect(toCapture({ question: 'Refund?', tools: TOOLS, steps })).toEqual({
    question: 'Refund?',
    impersonal: true,
    graph: {
      nodes: [
        {
          id: 'find_order',
          type: 'tool',
          tool: 'find_order',
          properties: { arguments: ['orderId'] },
        },
        {
          id: 'refund',
          type: 'tool',
          tool: 'refund',
          properties: { arguments: ['orderId', 'reason'] },
        },
      ],
      edges: [{ from: 'find_order', to: 'refund' }],
    },
  });
});

it.each([
  ['a failed call', ['refund!', 'find_order', 'track_parcel!', 'refund']],
  ['a retry', ['find_order!', 'find_order', 'refund']],
  ['parallel calls in another order', ['refund+find_order']],
  ['an ignored tool', ['think', 'find_order+think', 'refund']],
  ['a tool that the agent does not have', ['find_order', 'constructor', 'refund']],
])('gives the same graph despite %s', (_, steps) => {
  expect(graphOf(stepsOf(...steps), { ignoreTools: ['think'] })).toEqual(
    graphOf(stepsOf('find_order', 'refund')),
  );
});

it('keeps a return to an earlier tool, and makes one step of immediate repeats', () => {
  const steps = stepsOf('find_order+find_order', 'think', 'find_order', 'refund', 'find_order');
  const { nodes, edges } = graphOf(steps, { ignoreTools: ['think'] });
  expect(nodes.map(({ id, tool, properties }) => [id, tool, properties.repeated])).toEqual([
    ['find_order', 'find_order', true],
    ['refund', 'refund', undefined],
    ['find_order#2', 'find_order', undefined],
  ]);
  expect(edges.at(-1)).toEqual({ from: 'refund', to: 'find_order#2' });
});

it('folds a loop that is too long to be a procedure', () => {
  const steps = stepsOf(...Array(400).fill(['find_order', 'refund']).flat());
  expect(graphOf(steps).nodes.map(({ id }) => id)).toEqual(['find_order', 'refund']);
});

const asText = (text) => [{ type: 'text', text }];

it.each([
  ['Error: order not found', true],
  ['  ERROR 404', true],
  [{ error: 'declined' }, true],
  [{ error: { code: 402 } }, true],
  [{ ok: false }, true],
  [{ success: false, data: [] }, true],
  [new Error('declined'), true],
  ['{"error": "declined"}', true],
  ['"Error: declined"', true],
  [{ isError: true, content: asText('declined') }, true],
  [{ content: asText('{"success":false}') }, true],
  [asText('Error: declined'), true],
  [{ exitCode: 1, stdout: '', stderr: 'no such file' }, true],
  ['{"exit_code": 127}', true],
  [{ returncode: -9 }, true],
  [{ status: 'error', message: 'declined' }, true],
  [{ statusCode: 404 }, true],
  ['An error occurred while running the tool. Please try again. Error: Error: declined', true],
  [{ type: 'text', text: 'An error occurred while running the tool. Please try again.' }, true],
  [asText('MCP error -32602: Invalid arguments'), true],
  ['Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1', true],
  ['TypeError: order is undefined', true],
  [{ exitCode: 0, stderr: 'a warning' }, false],
  [{ exitCode: null, status: 'running' }, false],
  [{ payment: 'P-1', status: 'failed' }, false],
  [{ status: 200 }, false],
  [{ error: null, ok: true }, false],
  [{ error: '', errors: 3 }, false],
  [{ error: [] }, false],
  [{ isError: false, content: asText('Refunded.') }, false],
  [{ title: 'A note', content: 'Error budgets for 2027' }, false],
  [[{ error: 'a row of a log' }], false],
  ['Errors found: 0', false],
  ['No error occurred', false],
  ['{"error": ', false],
  ['[]', false],
  [null, false],
])('takes the result %j for a failure: %s', (output, failed) => {
  expect(graphOf([[{ tool: 'refund', output }]]) === undefined).toBe(failed);
});

it('lets toolFailed replace that rule, but not excuse a call that threw', () => {
  const toolFailed = ({ output }) => output.status >= 400;
  const steps = stepsOf(
    { tool: 'find_order', output: { status: 200, error: 'a field of the order' } },
    { tool: 'refund', output: { status: 402 } },
    { tool: 'track_parcel', output: { status: 200 }, failed: true },
  );
  expect(graphOf(steps, { toolFailed }).nodes.map(({ id }) => id)).toEqual(['find_order']);
});

it.each([
  ['POST /v1/refunds', 'POST /v1/refunds'],
  ['GET /orders/7/items?email=ann', 'GET /orders/*/items'],
  ['DELETE /accounts/ann@example.com', 'DELETE /accounts/*'],
  ['GET /orders/A-1001', 'GET /orders/*'],
  [undefined, 'refund'],
  [' ', 'refund'],
])('makes of the step name %j the step %j', (name, id) => {
  expect(graphOf(stepsOf('refund'), { stepName: () => name }).nodes).toMatchObject([
    { id, tool: 'refund' },
  ]);
});

it('redacts the question', () => {
  const question = 'refund to 4111 1111 1111 1111 please';
  expect(toCapture({ question, tools: TOOLS, steps: stepsOf('refund') }).question).toBe(
    'refund to [redacted] please',
  );
});

it('tells apart the same tools in another order', () => {
  expect(graphOf(stepsOf('refund', 'find_order'))).not.toEqual(
    graphOf(stepsOf('find_order', 'refund')),
  );
});

it.each([[[]], [['refund!']]])('captures nothing from %j', (steps) => {
  expect(graphOf(stepsOf(...steps))).toBeUndefined();
});

it('does not depend on values, on undeclared keys, or on the order within a step', () => {
  const call = fc.record({ tool: fc.constantFrom(...Object.keys(TOOLS)), failed: fc.boolean() });
  const data = fc.tuple(fc.string(), fc.dictionary(fc.emailAddress(), fc.jsonValue()));
  const property = fc.property(fc.array(fc.array(call)), data, (steps, [orderId, map]) => {
    const fill = (input) => steps.map((calls) => calls.map((each) => ({ ...each, input })));
    const personal = fill({ ...map, orderId, reason: null }).map((calls) => calls.reverse());
    expect(graphOf(personal)).toEqual(graphOf(fill({ orderId: 1 })));
  });
  fc.assert(property, { seed: 6, numRuns: 50 });
});

it('reads argument names from a JSON Schema, and none from a free-form map', () => {
  const union = { properties: { id: {} }, anyOf: [{ properties: { id: {}, note: {} } }, true] };
  expect(declaredArguments(union)).toEqual(['id', 'note']);
  expect(declaredArguments({ type: 'object', additionalProperties: { type: 'string' } })).toEqual(
    [],
  );
});
