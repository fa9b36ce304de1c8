import type { Guard } from '../memory/ports.js';
import { toStorableQuestion } from '../privacy/redact.js';

/**
 * For the `guard` option of `MnemosyneModule`. The host's own captures are redacted without it, but
 * only with it is a question of one word, such as `hunter2`, taken for a password.
 */
export const secretsGuard: Guard = ({ question }) => ({
  allow: true,
  question: question && toStorableQuestion(question, true),
});
