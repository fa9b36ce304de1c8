import { isSmallTalk } from './small-talk.js';

/** What the embedder reads of a text by default. */
const REQUEST_CHARACTERS = 500;
/** The first message usually says what the rest is about, so later ones never crowd it out. */
const OPENING_CHARACTERS = 200;

/** The messages that can be part of the request: the opening one, and the latest that fit. */
export function relevantMessages(messages: readonly string[]): string[] {
  const start = messages.findIndex((message) => !isSmallTalk(message));
  if (start === -1) return [];
  const opening = messages[start]!.trim();
  const latest: string[] = [];
  let length = 0;
  for (let index = messages.length - 1; index > start && length < REQUEST_CHARACTERS; index--) {
    const message = messages[index]!.trim();
    if (message === opening || latest.includes(message) || isSmallTalk(message)) continue;
    latest.unshift(message);
    length += message.length;
  }
  return [opening, ...latest];
}

/**
 * Joins a user's messages, given oldest first, into the text that a conversation is recalled and
 * learned by. The newest comes first, and older ones get the room that is left. So a reply in any
 * language stands beside what it replies to. Gives `undefined` if nothing was asked for.
 */
export function toRequest(messages: readonly string[]): string | undefined {
  const [opening, ...latest] = relevantMessages(messages);
  if (opening === undefined || latest.length === 0) return opening;
  const room = REQUEST_CHARACTERS - Math.min(opening.length, OPENING_CHARACTERS) - 1;
  const recent = cut(latest.reverse().join('\n'), room);
  return cut(`${recent}\n${opening}`, REQUEST_CHARACTERS);
}

function cut(text: string, length: number): string {
  return text.slice(0, length).replace(/\p{Surrogate}$/u, '');
}
