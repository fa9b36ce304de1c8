import * as z from 'zod';
import type { ArgumentSource, PrefetchRule } from './prefetch-rule.js';

const index = z.int().nonnegative();

/**
 * A conversation with no value in it. Each value is a number that means nothing outside the trace,
 * and shows only where the same value came again; 0 is none. A name is an index into `names`. Time
 * is counted in model responses: a *moment* `n` is just before response `n`.
 */
export const traceSchema = z.strictObject({
  /** The names of sources and arguments. A stored trace has their keyed hashes. */
  names: z.array(z.string()),
  responses: index,
  messages: z.array(
    z.strictObject({
      at: index,
      /** The buckets that its words hash to, in ascending order. The system's message has none. */
      words: z.array(index),
      /** Source, value, position, and the buckets of the two words before it. */
      tokens: z.array(z.tuple([index, index, index, index, index])),
    }),
  ),
  calls: z.array(
    z.strictObject({
      at: index,
      tool: z.string(),
      /** Name, value, and 1 for a number. */
      input: z.array(z.tuple([index, index, index])),
      /** A source in the call's input or result, followed by its values. */
      columns: z.array(z.array(index)),
      /** `negative` is a bare "false", as from a sign-in that was declined. */
      outcome: z.enum(['failed', 'negative', 'empty']).optional(),
      prefetched: z.literal(true).optional(),
    }),
  ),
  /** Source and value. */
  constants: z.array(z.tuple([index, index])),
  /** A value that the user mentioned, and the moment of the first mention. */
  mentions: z.array(z.tuple([index, index])),
});

export type Trace = z.infer<typeof traceSchema>;
export type TracedCall = Trace['calls'][number];

export function sourceName(source: ArgumentSource): string {
  switch (source.from) {
    case 'result':
      return JSON.stringify([source.from, source.tool, source.path]);
    case 'call':
      return JSON.stringify([source.from, source.tool, source.argument]);
    case 'constant':
      return JSON.stringify([source.from, source.value]);
    default:
      return JSON.stringify([source.from, source.shape]);
  }
}

export function sourceNamed(name: string): ArgumentSource {
  const [from, first, second] = JSON.parse(name) as [ArgumentSource['from'], string, string];
  switch (from) {
    case 'result':
      return { from, tool: first, path: second };
    case 'call':
      return { from, tool: first, argument: second };
    case 'constant':
      return { from, value: first };
    default:
      return { from, shape: first };
  }
}

/** The hashed texts that must be known to learn a rule again. */
export function termsOf(rule: PrefetchRule): string[] {
  return Object.entries(rule.arguments).flatMap(([name, source]) => [name, sourceName(source)]);
}
