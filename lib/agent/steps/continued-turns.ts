import { opensWithAnswer, opensWithSmallTalk } from '../../transcript/small-talk.js';
import type { Turn } from '../../transcript/transcript.js';

/** Shorter values, such as a quantity, turn up in any result by chance. */
const SHORTEST_VALUE = 4;

/**
 * The last turn of a conversation, with the earlier ones whose work it continues. A turn continues
 * the one before if it opens with a reply such as "Yes,", and any whose results gave it an argument.
 * Without either, the user has moved on, and the earlier steps are no part of this procedure.
 */
export function continuedTurns<T extends Turn>(turns: T[]): T[] {
  const results = turns.map(({ steps = [] }) =>
    steps
      .flat()
      .flatMap(({ output }) => valuesIn(output))
      .join('\n'),
  );
  let first = turns.length - 1;
  for (let index = first; index >= first && index > 0; index--) {
    const { question, steps = [] } = turns[index]!;
    if (opensWithSmallTalk(question)) first = Math.min(first, index - 1);
    const passed = steps.flat().flatMap(({ input }) => valuesIn(input));
    const source = results.findIndex((text) => passed.some((value) => text.includes(value)));
    if (source !== -1) first = Math.min(first, source);
  }
  return turns.slice(first);
}

/**
 * Whether the last turn continues work whose start is missing: from before the `completeTurns`, or from
 * before a history that was trimmed to begin with the user's answer.
 */
export function lacksItsStart(turns: Turn[], completeTurns: number): boolean {
  const whole = Math.min(completeTurns, turns.length - Number(opensWithAnswer(turns[0]!.question)));
  return whole < turns.length && whole < continuedTurns(turns).length;
}

function valuesIn(data: unknown): string[] {
  // A set, because a host's object may refer to itself.
  const items = new Set([data]);
  for (const item of items) {
    if (typeof item !== 'object' || item === null || ArrayBuffer.isView(item)) continue;
    for (const child of Object.values(item)) items.add(child);
  }
  return [...items]
    .flatMap((item) => (typeof item === 'string' || typeof item === 'number' ? String(item) : []))
    .filter((value) => value.length >= SHORTEST_VALUE);
}
