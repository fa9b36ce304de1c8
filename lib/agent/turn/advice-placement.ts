import { joinParts } from '../../advice/prompt.js';
import type { AdviceText } from '../../advice/prompt.js';
import type { AdviceSeal } from './advice-seal.js';

// Memory's text is a user message of its own at the end of a request, and is left out of the next
// one. That would lose the reasoning that a model built on it: Claude refuses a thinking block if
// anything before it has changed, and other providers set aside reasoning from before the latest
// user message. Such a response therefore pins the text: it carries it, sealed, in its metadata, and
// every later request, on any replica, puts it back in front of that response.

/** The key of our entry in a message's metadata. Providers ignore it. */
export const METADATA_KEY = 'mnemosyne';

/** Claude also needs its prefix unchanged for automatic caching, so every response pins. */
const CLAUDE = /claude|anthropic/i;

/** Mistral's models refuse a user message right after a tool's result. */
const NO_USER_AFTER_TOOL = /mi[sx]tral|ministral|magistral|codestral|devstral|pixtral/i;

/** How to read and write one framework's messages. */
export interface MessageFormat<Message> {
  /** `user`, `assistant`, `tool`, or anything else. */
  roleOf(message: Message): string;
  /** The entry under `METADATA_KEY`, if the message has one. */
  metadataOf(message: Message): unknown;
  userMessage(text: string): Message;
  /** Gives no message if nothing else is in it. */
  withoutReasoning(message: Message): Message[];
}

/** What one model call is to be told. */
export interface Briefing extends AdviceText {
  seal: AdviceSeal;
}

type Metadata = {
  advice?: string;
  /** The request had none of the earlier pins and reasoning, so no later one may have them. */
  restarts?: true;
};

export interface Placement<Message> {
  messages: Message[];
  /** What the response has to carry under `METADATA_KEY`: always, or only if it has reasoning. */
  pin?: { metadata: Metadata; always: boolean };
}

/** Gives the messages of one model call. `model` is any text that names the model or its provider. */
export function placeAdvice<Message>(
  original: Message[],
  { seal, ...text }: Briefing,
  model: string,
  format: MessageFormat<Message>,
): Placement<Message> {
  const advice = joinParts(text);
  const isClaude = CLAUDE.test(model);
  const entries = original.map((message) => {
    const role = format.roleOf(message);
    const metadata = Object(role === 'assistant' && format.metadataOf(message)) as Metadata;
    return { ...metadata, message, role, pinned: seal.open(metadata.advice) };
  });
  // A pin that does not open voids Claude's thinking after it. The conversation goes on without.
  const lastRestart = entries.findLastIndex(({ restarts }) => restarts);
  const mustRestart = entries.some(
    (entry, index) => index >= lastRestart && entry.advice && entry.pinned === undefined,
  );
  const keptFrom = !isClaude ? 0 : mustRestart ? entries.length : lastRestart;

  const messages: Message[] = [];
  let turnStart = 0;
  let pinnedInTurn: string | undefined;
  for (const [index, { message, role, pinned }] of entries.entries()) {
    if (role === 'assistant' && index < keptFrom) {
      messages.push(...format.withoutReasoning(message));
      continue;
    }
    if (pinned !== undefined) {
      messages.push(format.userMessage(pinned));
      pinnedInTurn = pinned;
    }
    messages.push(message);
    if (role === 'user') [turnStart, pinnedInTurn] = [messages.length, undefined];
  }

  const metadata: Metadata = isClaude && mustRestart ? { restarts: true } : {};
  if (advice && advice !== pinnedInTurn) {
    const lastRole = entries.at(-1)?.role;
    // A last message of the assistant's is the start of an answer that the model has to continue.
    if (lastRole !== 'assistant' && !(lastRole === 'tool' && NO_USER_AFTER_TOOL.test(model))) {
      messages.push(format.userMessage(advice));
      metadata.advice = seal.seal(advice);
    } else if (pinnedInTurn === undefined) {
      // An insertion before a pinned text would change the prefix that it is there to keep.
      messages.splice(turnStart, 0, format.userMessage(advice));
    }
  }
  const hasPin = Object.keys(metadata).length > 0;
  return { messages, pin: hasPin ? { metadata, always: isClaude } : undefined };
}
