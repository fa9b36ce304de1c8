import { randomInt } from 'node:crypto';

// A call's id is the only field that every framework, chat UI and log format keeps, so it carries
// the mark. Mistral has the strictest rule for ids: exactly nine letters and digits.

const PREFIX = 'mnem';
const CHARACTERS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const PREFETCH_ID = new RegExp(`^${PREFIX}[${CHARACTERS}]{5}$`);

/** A new id for a call that memory makes. `TranscriptBuilder` marks such a call as `prefetched`. */
export function newPrefetchId(): string {
  return (
    PREFIX + Array.from({ length: 5 }, () => CHARACTERS[randomInt(CHARACTERS.length)]).join('')
  );
}

/** Whether this is the id of a call that memory made, and not the model. */
export function isPrefetchId(id: string | undefined): boolean {
  return PREFETCH_ID.test(id ?? '');
}
