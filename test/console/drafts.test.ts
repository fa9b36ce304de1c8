import { expect, it } from '@jest/globals';
import { toDraft, toText, withoutStep } from '../../lib/console/page/editor/draft.js';
import { graphDigest } from '../../lib/model/graph.js';
import { NO_STEPS } from '../../lib/model/playbook.js';

/** `'ab'` is an edge from a to b, and `'ab?'` one with a condition. */
const graphWith = (ids, ...edges) => ({
  nodes: [...ids].map((id) => ({ id, type: 'tool', tool: id, properties: { arguments: ['x'] } })),
  edges: edges.map(([from, to, condition]) => ({ from, to, condition })),
  properties: { owner: 'desk' },
});
const textWith = (graph) => ({ name: 'N', intent: 'i', questions: ['two\nlines'], graph });

it.each([
  ['a chain', graphWith('abc', 'ab', 'bc')],
  ['a chain out of order', graphWith('cab', 'ab', 'bc')],
  ['a branch and a loop', graphWith('abc', 'ab?', 'ac?', 'ca')],
  ['loose steps', graphWith('ab')],
  ['no steps', NO_STEPS],
])('an untouched form gives back %s', (_, graph) => {
  expect(toText(toDraft(textWith(graph)))).toEqual(textWith(graph));
});

it.each([
  [
    ['ab', 'bc', 'cd'],
    ['ac', 'cd'],
  ],
  [
    ['ab?', 'ac?', 'bd', 'cd'],
    ['ad?', 'ac?', 'cd'],
  ],
  [
    ['ab', 'bd', 'cd'],
    ['ad', 'cd'],
  ],
  // Which way to take was the removed step's to decide.
  [['ab', 'bc?', 'bd?'], []],
])('removing b from %j leaves %j', (before, after) => {
  const draft = toDraft(textWith(graphWith('abcd', ...before)));
  const { graph } = toText({ ...draft, steps: withoutStep(draft.steps, 1) });
  expect(graphDigest(graph)).toBe(graphDigest(graphWith('acd', ...after)));
});
