import { allPatterns, validateLuhn } from '@openredaction/core';
import { isCreditCard } from 'class-validator';
import type { Guard } from '../../memory/ports.js';
import { LIMITS } from '../../model/limits.js';

const REDACTED = '[redacted]';

/** Where a pattern has a group, the secret is its first group and the rest is its label. */
interface Detector {
  pattern: RegExp;
  accept?: (secret: string, text: string, at: number) => boolean;
}

/**
 * Takes a pattern without the library's validator, which lets a secret pass when a word such as
 * "test" stands near it.
 */
function fromLibrary(type: string, accept?: Detector['accept']): Detector {
  const regex = allPatterns.find((pattern) => pattern.type === type)?.regex;
  if (!regex) throw new Error(`@openredaction/core has no pattern ${type}`);
  return { pattern: new RegExp(regex.source, `${regex.flags}d`), accept };
}

/** Tells a password from the word that follows "password" in a sentence. */
const isNoWord = (secret: string) => !/^\p{L}?[\p{Ll}'’-]+[.,;:?!)]*$/u.test(secret);

/** The library's patterns that need no further test. */
const UNMISTAKABLE = `CVV_CODE PAYMENT_TOKEN AWS_ACCESS_KEY AZURE_STORAGE_KEY GOOGLE_API_KEY
  STRIPE_API_KEY GITHUB_TOKEN NPM_TOKEN PYPI_TOKEN SLACK_TOKEN SLACK_WEBHOOK TWILIO_API_KEY
  MAILGUN_API_KEY SENDGRID_API_KEY GENERIC_API_KEY BEARER_TOKEN OAUTH_CLIENT_SECRET OAUTH_TOKEN
  SESSION_ID COOKIE_SESSION`;

const DETECTORS: Detector[] = [
  fromLibrary('CREDIT_CARD', (number) => validateLuhn(number.replace(/\D/g, ''))),
  fromLibrary('AWS_SECRET_KEY', (_, text, at) =>
    /aws|secret/i.test(text.slice(Math.max(0, at - 60), at)),
  ),
  ...UNMISTAKABLE.split(/\s+/).map((type) => fromLibrary(type)),

  // The library's patterns for keys, JSON Web Tokens, URLs and passwords take quadratic time.
  { pattern: /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[^]*?(?:-----END [A-Z ]{0,40}-----|$)/dg },
  { pattern: /(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*/dg },
  { pattern: /:\/\/[^\s:/]*:([^\s/]+)@/dg },
  {
    pattern:
      /(?:password|passwd|pwd|secret|api[_-]?key|token)["']? ?[:=] ?("[^"\n]{1,200}"|\S+)/dgi,
  },
  { pattern: /\b(?:password|passcode)(?: is:?)? (\S{3,})/dgi, accept: isNoWord },

  // Forms that the library lacks.
  { pattern: /\b(?:pin|cvv|cvc)(?: is)?:? (\d{3,12})\b/dgi },
  { pattern: /\b(?:sk-|github_pat_|glpat-)[\w-]{20,}/dg },
  {
    pattern: /(?<!\d)(?:\d{13,19}|\d{4}[ -]\d{6}[ -]\d{4})(?!\d)/dg,
    accept: (number) => isCreditCard(number),
  },
];

/** Replaces credentials and card numbers with `[redacted]`, in time linear in the text's length. */
export function redactSecrets(text: string): string {
  const ranges = DETECTORS.flatMap((detector) => findSecrets(text, detector));
  let redacted = '';
  let position = 0;
  for (const [start, end] of ranges.sort(([a], [b]) => a - b)) {
    if (start >= position) redacted += text.slice(position, start) + REDACTED;
    position = Math.max(position, end);
  }
  return redacted + text.slice(position);
}

function findSecrets(text: string, { pattern, accept }: Detector): [number, number][] {
  const ranges: [number, number][] = [];
  pattern.lastIndex = 0;
  for (let match; (match = pattern.exec(text));) {
    const [start, end] = match.indices![1] ?? match.indices![0]!;
    if (accept?.(text.slice(start, end), text, start) ?? true) ranges.push([start, end]);
    // A card number may begin inside a candidate that began with the digits before it.
    if (/^\d/.test(match[0])) pattern.lastIndex = match.index + 1;
  }
  return ranges;
}

/** Redacts before it cuts to length, so that the cut leaves no half of a secret. */
export function toStorableQuestion(question: string, redact: boolean): string {
  const most = LIMITS.textCharacters;
  return (redact ? redactSecrets(question.slice(0, 2 * most)) : question).slice(0, most);
}

/** For the `guard` option of `MnemosyneModule`, to cover captures that the host makes itself. */
export const secretsGuard: Guard = ({ question }) => ({
  allow: true,
  question: question && toStorableQuestion(question, true),
});
