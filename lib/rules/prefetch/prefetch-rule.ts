import * as z from 'zod';
import { identifier } from '../../model/fields.js';
import { canonicalJson } from '../../model/json.js';
import { describeShape, SHAPE } from './tokens.js';

export const MOST_ARGUMENTS = 8;
export const LONGEST_PATH = 200;

/** The value is passed as a number. Otherwise it is passed as text. */
const type = z.literal('number').optional();

const argumentSource = z.discriminatedUnion('from', [
  z.strictObject({
    from: z.literal('result'),
    tool: identifier,
    /** Such as `orders[].id`. `[]` is each element or entry, and an empty path the whole result. */
    path: z.string().max(LONGEST_PATH),
    type,
  }),
  z.strictObject({ from: z.literal('call'), tool: identifier, argument: identifier, type }),
  z.strictObject({
    from: z.enum(['user', 'system']),
    shape: z.string().regex(SHAPE, 'must be a shape such as "a9_" or "A9{6}"'),
    type,
  }),
  z.strictObject({
    from: z.literal('constant'),
    value: z.union([
      z.string().max(LONGEST_PATH),
      z.number(),
      z.boolean(),
      z.null(),
      z.tuple([]),
      z.strictObject({}),
    ]),
  }),
]);

export const prefetchRuleSchema = z.strictObject({
  kind: z.literal('prefetch'),
  tool: identifier,
  arguments: z
    .record(identifier, argumentSource)
    .refine(
      (sources) => Object.keys(sources).length <= MOST_ARGUMENTS,
      `must be at most ${MOST_ARGUMENTS}`,
    ),
  /** The look-up waits until one tool of each entry has succeeded. */
  after: z.array(z.array(identifier).min(1).max(8)).max(32).optional(),
});

const count = z.int().nonnegative();

export const prefetchEvidenceSchema = z.strictObject({
  /** The look-ups that the rule would have made in the runs that it was learned from. */
  lookUps: count,
  /** Those of them that the agent made too. */
  used: count,
  subjects: count,
  /** A logistic model of when the agent makes the look-up: each feature's hash and its weight. */
  model: z.strictObject({ bias: z.number(), weights: z.array(z.tuple([count, z.number()])) }),
});

/** Where in the conversation an argument of a look-up comes from. */
export type ArgumentSource = z.infer<typeof argumentSource>;
/** A look-up that memory can make by itself. */
export type PrefetchRule = z.infer<typeof prefetchRuleSchema>;
export type PrefetchEvidence = z.infer<typeof prefetchEvidenceSchema>;
export type LearnedPrefetch = PrefetchRule & { evidence: PrefetchEvidence };

/** What makes two rules the same one. `after` is no part of it, since it changes with the runs. */
export function prefetchIdentity({ kind, tool, arguments: sources }: PrefetchRule): string {
  return canonicalJson({ kind, tool, arguments: sources });
}

export function describePrefetch({ tool, arguments: sources, after = [] }: PrefetchRule): string {
  const given = Object.entries(sources).map(
    ([name, source]) => `${name} ${describeSource(source)}`,
  );
  const awaited = after.map((tools) => tools.join(' or '));
  return [
    `Call ${tool}`,
    given.length > 0 ? ` with ${given.join(', and ')}` : '',
    awaited.length > 0 ? `, after ${awaited.join(', and ')}` : '',
    '.',
  ].join('');
}

function describeSource(source: ArgumentSource): string {
  switch (source.from) {
    case 'result':
      return `from ${source.path && `${source.path} in `}the result of ${source.tool}`;
    case 'call':
      return `from the ${source.argument} that ${source.tool} was given`;
    case 'constant':
      return `set to ${JSON.stringify(source.value)}`;
    default:
      return `from ${describeShape(source.shape)} in the ${source.from}'s message`;
  }
}

/** In the order of their names, since a model tells them by their place and jsonb reorders keys. */
export function argumentsOf(rule: PrefetchRule): [string, ArgumentSource][] {
  return Object.entries(rule.arguments).sort(([a], [b]) => (a < b ? -1 : 1));
}
