import { expect } from '@jest/globals';

/** Matches a failed result by its code, and by text or a pattern in its message. */
export function failure(code, message: string | RegExp = '') {
  const text =
    typeof message === 'string' ? expect.stringContaining(message) : expect.stringMatching(message);
  return { ok: false, error: expect.objectContaining({ code, message: text }) };
}
