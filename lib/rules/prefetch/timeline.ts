import { hashText } from './hashing.js';
import { listOf } from './result-columns.js';
import { sourceNamed } from './trace.js';
import type { Trace, TracedCall } from './trace.js';

/** What a name of a trace stands for. */
export interface Name {
  text: string;
  hash: number;
  /** For a source in a result, where its values are. */
  path?: string;
  /** For a source, what it shares with those whose values belong to the same elements. */
  list: string;
}

/** One place where a value was at hand. */
export interface Occurrence {
  source: Name;
  value: number;
  /** The first moment at which it could be used. */
  since: number;
  /** The index of its element, or its position in its message. */
  position: number;
  /** How many values its source had there. */
  among: number;
  call?: TracedCall;
  /** The buckets of the two words before a token. */
  before?: [number, number];
}

export function toName(text: string): Name {
  const source = text.startsWith('["result",') ? sourceNamed(text) : undefined;
  const path = source?.from === 'result' ? source.path : undefined;
  return { text, hash: hashText(text), path, list: listOf(path ?? '') };
}

/** A trace, indexed for finding and weighing look-ups. */
export class Timeline {
  readonly mentions: Map<number, number>;
  private readonly bySource = new Map<string, Occurrence[]>();
  private readonly indexes = new Map<string, number>();

  /** `names` are those of the trace, with a hole for each whose text is not known. */
  constructor(
    readonly trace: Trace,
    readonly names: readonly (Name | undefined)[],
  ) {
    this.mentions = new Map(trace.mentions);
    for (const [index, name] of names.entries()) if (name) this.indexes.set(name.text, index);
  }

  /** Oldest first. */
  occurrencesOf(sourceName: string): Occurrence[] {
    let found = this.bySource.get(sourceName);
    if (!found) this.bySource.set(sourceName, (found = this.find(this.indexes.get(sourceName))));
    return found;
  }

  /** The value that a call gave an argument, or 0. */
  valueOf({ input }: TracedCall, argument: string): number {
    const index = this.indexes.get(argument);
    return input.find(([name]) => name === index)?.[1] ?? 0;
  }

  private find(index: number | undefined): Occurrence[] {
    if (index === undefined) return [];
    const source = this.names[index]!;
    const found: Occurrence[] = [];
    for (const [name, value] of this.trace.constants) {
      if (name === index) found.push({ source, value, since: 0, position: 0, among: 1 });
    }
    for (const { at: since, tokens } of this.trace.messages) {
      const own = tokens.filter(([name]) => name === index);
      for (const [, value, position, ...before] of own) {
        found.push({ source, value, since, position, among: own.length, before });
      }
    }
    for (const call of this.trace.calls) {
      const column = call.columns.find((values) => values[0] === index) ?? [];
      const among = column.length - 1;
      for (let position = 0; position < among; position++) {
        const value = column[position + 1]!;
        if (value) found.push({ source, value, since: call.at + 1, position, among, call });
      }
    }
    return found;
  }
}
