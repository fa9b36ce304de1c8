import type { Trace } from './trace.js';
import { hasNoValues, Tracer } from './tracer.js';
import type { TracedConversation } from './tracer.js';

/** A trace holds the start of a long conversation, where its sign-in is. */
const MOST_TURNS = 24;
const MOST_CALLS = 80;
/** Later results are not read once the trace holds this many values. */
const MOST_VALUES = 800;

/** What a run tells about look-ups: its trace, with each name hashed. */
export function observeLookUps(
  conversation: TracedConversation & { firstOwnTurn: number },
  hash: (text: string) => string,
): Trace | undefined {
  let room = MOST_CALLS;
  const turns = conversation.turns.slice(0, MOST_TURNS).flatMap(({ question, steps = [] }) => {
    if (room < 0) return [];
    return { question, steps: steps.filter((calls) => (room -= Math.max(1, calls.length)) >= 0) };
  });
  const { firstOwnTurn } = conversation;
  if (firstOwnTurn > 0 && firstOwnTurn >= turns.length) return undefined;
  if (turns.some(({ steps }) => steps.flat().some(hasNoValues))) return undefined;

  const { trace } = new Tracer({ ...conversation, turns }, undefined, MOST_VALUES);
  return {
    ...trace,
    names: trace.names.map((name) => hash(name)),
    ...(firstOwnTurn > 0 && { continues: true }),
  };
}
