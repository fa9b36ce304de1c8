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
  ['a loop over several orders', ['find_order+find_order', 'refund', 'find_order', 'refund']],
  ['parallel calls in another order', ['refund+find_order']],
  ['an ignored tool', ['think', 'find_order+think', 'refund']],
  ['a tool that the agent does not have', ['find_order', 'constructor', 'refund']],
])('gives the same graph despite %s', (_, steps) => {
  expect(graphOf(stepsOf(...steps), { ignoreTools: ['think'] })).toEqual(
    graphOf(stepsOf('find_order', 'refund')),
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
