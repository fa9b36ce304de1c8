import type { ArgumentSource } from '../../model/argument-source.js';
import type { PrefetchSpec } from '../../model/rule.js';

/**
 * A conversation with no value in it. Each value is a number that means nothing outside the trace,
 * and shows only where the same value came again; 0 is none. A name is an index into `names`. Time
 * is counted in model responses: the *moment* `n` is just before response `n`.
 */
export type Trace = {
  /** The names of sources and arguments. A stored trace has their keyed hashes. */
  names: string[];
  responses: number;
  messages: TracedMessage[];
  calls: TracedCall[];
  constants: [source: number, value: number][];
  /** The values that the user spoke of, each with the moment of its first mention. */
  mentions: [value: number, at: number][];
  /** Its earlier turns were runs of their own, which may have left traces too. */
  continues?: true;
};

export type TracedMessage = {
  at: number;
  /** The buckets that its words hash to, in ascending order. The system's message has none. */
  words: number[];
  /** Those that could be an argument, each with the buckets of the two words before it. */
  tokens: [source: number, value: number, position: number, before: number, beforeThat: number][];
};

export type TracedCall = {
  at: number;
  tool: string;
  input: [name: number, value: number, isNumber: 0 | 1][];
  /** What its input and its result hold. */
  columns: [source: number, ...values: number[]][];
  /** `negative` is a bare "false", as from a sign-in that was declined. */
  outcome?: 'failed' | 'negative' | 'empty';
  prefetched?: true;
};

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
export function termsOf(rule: PrefetchSpec): string[] {
  return Object.entries(rule.arguments).flatMap(([name, source]) => [name, sourceName(source)]);
}
