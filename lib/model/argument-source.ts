import * as z from 'zod';
import { identifier } from './fields.js';

export const MOST_ARGUMENTS = 8;
export const LONGEST_PATH = 200;

/**
 * The kinds of character in a token: `A` for capitals, `a` for other letters, `9` for digits, and
 * its punctuation. A token with no `a` is a code, whose length follows in braces. `"` is any phrase
 * in quotes, and `@` any address.
 */
const SHAPE = /^(?:"|@|(?:A?a9?|A?9)[#+\-./:_]*(?:\{\d+\})?)$/;

/** The value is passed as a number. Otherwise it is passed as text. */
const type = z.literal('number').optional();

const argumentSource = z.discriminatedUnion('from', [
  z.strictObject({
    from: z.literal('result'),
    tool: identifier,
    /** As in `orders[].id`. `[]` is each element or entry, `[]~` each key, and '' the whole result. */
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

/** Where in the conversation an argument of a look-up comes from. */
export type ArgumentSource = z.infer<typeof argumentSource>;

export const argumentSources = z
  .record(identifier, argumentSource)
  .refine(
    (sources) => Object.keys(sources).length <= MOST_ARGUMENTS,
    `must be at most ${MOST_ARGUMENTS}`,
  );
