import type { DeclaredTools, Turn } from '../transcript/transcript.js';
import { observeOrder } from './checks/observe.js';
import type { CallOrder } from './checks/observe.js';

/** A conversation with its values. Its calls are of declared tools, and have `failed` and `held` set. */
export interface Conversation {
  turns: Turn[];
  /** The text of its system messages. */
  system?: string;
  /** The first of the turns that belong to this run. */
  firstOwnTurn: number;
  tools: DeclaredTools;
}

/** Gives the keyed hash that stands for a text which could be a value. */
export type Hash = (text: string) => string;

/** All that rules are learned from. It holds names of tools and arguments, hashes and counts. */
export type RunFacts = { order?: CallOrder[] };

export function observe(
  { turns, firstOwnTurn, tools }: Conversation,
  _hash: Hash,
): RunFacts | undefined {
  const stepsOf = (part: Turn[]) => part.flatMap(({ steps = [] }) => steps);
  const [earlier, own] = [turns.slice(0, firstOwnTurn), turns.slice(firstOwnTurn)];
  const order = observeOrder(stepsOf(earlier), stepsOf(own), tools);
  return order.length > 0 ? { order } : undefined;
}
