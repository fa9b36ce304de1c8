import { REDACTED, toStorableQuestion, userMessagesOf } from '../../privacy/redact.js';
import { relevantMessages, toRequest } from '../../transcript/request.js';
import { isSmallTalk } from '../../transcript/small-talk.js';
import type { Turn } from '../../transcript/transcript.js';

/** What the user has said by the start of a turn. The texts hold no secrets and no small talk. */
export interface Words {
  history: Turn[];
  /** The messages of the history that can be part of the request. */
  earlier: string[];
  /** The user's latest message, if it asks for anything. */
  latest: string[];
  /** The host's own request. */
  question?: string;
}

export function wordsOf(
  { history, message, question }: { history: Turn[]; message: string; question?: string },
  redacts: boolean,
): Words {
  const earlier = userMessagesOf([...history, { question: message }], redacts);
  const latest = earlier.pop()!;
  const storable = (texts: string[]) => texts.flatMap((text) => toStorable(text, redacts) ?? []);
  return {
    history,
    earlier: storable(relevantMessages(earlier)),
    latest: isSmallTalk(latest) ? [] : storable([latest]),
    question: toStorable(question ?? '', redacts),
  };
}

export function requestIn({ earlier, latest, question }: Words): string | undefined {
  return question ?? toRequest([...earlier, ...latest]);
}

/** Gives `undefined` if nothing is left without the secrets. */
export function toStorable(message: string, redacts: boolean): string | undefined {
  const text = toStorableQuestion(message, redacts);
  return text.trim() && text !== REDACTED ? text : undefined;
}
