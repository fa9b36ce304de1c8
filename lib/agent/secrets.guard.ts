import type { Guard } from '../memory/ports.js';
import { toStorableQuestion } from '../privacy/redact.js';

/** For the `guard` option of `MnemosyneModule`, to cover captures that the host makes itself. */
export const secretsGuard: Guard = ({ question }) => ({
  allow: true,
  question: question && toStorableQuestion(question, true),
});
