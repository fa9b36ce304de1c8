import { LIMITS } from '../model/limits.js';
import type { Turn } from '../transcript/transcript.js';
import { asksForPassword, findAskedPassword, findBarePassword } from './secrets/bare-passwords.js';
import { findCardNumbers } from './secrets/card-numbers.js';
import { findKnownFormats } from './secrets/known-formats.js';
import { findLabelledValues } from './secrets/labelled-values.js';
import { replaceSpans } from './secrets/span.js';

export const REDACTED = '[redacted]';
const READ_CHARACTERS = 2 * LIMITS.textCharacters;
const FINDERS = [findKnownFormats, findLabelledValues, findCardNumbers];

/** Replaces credentials and card numbers with `[redacted]`, in time linear in the text's length. */
export function redactSecrets(text: string): string {
  return redact(text, [...FINDERS, findBarePassword]);
}

/** For a step's name or a tool's error, where a lone word such as `listV2` is no password. */
export function redactToolText(text: string): string {
  return redact(text, FINDERS);
}

/** For a text that the host passes itself. Nobody asked it for a password, so a lone word stays. */
export function redactHostText(text: string): string {
  return redactToolText(text.slice(0, READ_CHARACTERS)).slice(0, LIMITS.textCharacters);
}

/** A request is compared with the cues as it would be stored. */
export function withoutSecrets<Query extends { question: string }>(query: Query): Query {
  return { ...query, question: redactHostText(query.question) };
}

/** The user's messages, less each password that the agent had just asked for. */
export function userMessagesOf(turns: Turn[], redacts: boolean): string[] {
  return turns.map(({ question }, index) =>
    redacts && asksForPassword(turns[index - 1]?.answer ?? '')
      ? redact(question.slice(0, READ_CHARACTERS), [...FINDERS, findAskedPassword])
      : question,
  );
}

function redact(text: string, finders: typeof FINDERS): string {
  const plain = withPlainCharacters(text);
  const spans = finders.flatMap((find) => find(plain));
  return replaceSpans(text, spans, REDACTED);
}

/** Turns special spaces, dashes, digits and full-width forms into ASCII. No position changes. */
function withPlainCharacters(text: string): string {
  return text
    .replace(/[\p{Zs}\u200b\u2060]/gu, ' ')
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/[！-～]/g, (wide) => wide.normalize('NFKC'))
    .replace(/[٠-٩۰-۹]/g, (digit) => String(digit.charCodeAt(0) % 16));
}

/** Redacts before it cuts to length, so that the cut leaves no half of a secret. */
export function toStorableQuestion(question: string, redacts: boolean): string {
  const text = redacts ? redactSecrets(question.slice(0, READ_CHARACTERS)) : question;
  return text.slice(0, LIMITS.textCharacters);
}
