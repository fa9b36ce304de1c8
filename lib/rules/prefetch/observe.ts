import { traceSchema } from './trace.js';
import type { Trace } from './trace.js';
import { Tracer } from './tracer.js';
import type { Conversation } from './tracer.js';

/** What one run tells about look-ups: its trace, with each name hashed. */
export type LookUpFacts = Trace;
export const lookUpFactsSchema = traceSchema;

/** Gives `undefined` for a conversation in which the model has not responded. */
export function observeLookUps(
  conversation: Conversation,
  hash: (text: string) => string,
): LookUpFacts | undefined {
  const tracer = new Tracer(conversation);
  if (conversation.turns.at(-1)?.steps?.at(-1)?.length !== 0) tracer.addResponse([]);
  const { trace } = tracer;
  return trace.messages.length > 0
    ? { ...trace, names: trace.names.map((name) => hash(name)) }
    : undefined;
}
