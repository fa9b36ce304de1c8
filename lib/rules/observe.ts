import type { Turn } from '../transcript/transcript.js';
import { observeOrder } from './checks/observe.js';
import type { CallOrder } from './checks/observe.js';
import { observeLookUps } from './prefetch/observe.js';
import type { Trace } from './prefetch/trace.js';
import type { TracedConversation } from './prefetch/tracer.js';

/** A conversation with its values. Its calls are of declared tools, and have `failed` and `held` set. */
export interface Conversation extends TracedConversation {
  /** The first of the turns that belong to this run. */
  firstOwnTurn: number;
}

/** Gives the keyed hash that stands for a text which could be a value. */
export type Hash = (text: string) => string;

/** All that rules are learned from. It holds names of tools and arguments, hashes and counts. */
export type RunFacts = { order?: CallOrder[]; trace?: Trace };

export function observe(conversation: Conversation, hash: Hash): RunFacts | undefined {
  const { turns, firstOwnTurn, tools } = conversation;
  const stepsOf = (part: Turn[]) => part.flatMap(({ steps = [] }) => steps);
  const [earlier, own] = [turns.slice(0, firstOwnTurn), turns.slice(firstOwnTurn)];
  const order = observeOrder(stepsOf(earlier), stepsOf(own), tools);
  const trace = observeLookUps(conversation, hash);
  return order.length > 0 ? { order, trace } : trace && { trace };
}
