import { randomUUID } from 'node:crypto';
import type { PayloadCodec } from 'nestjs-mnemosyne';

/**
 * Like encryption with a key for each person, it hides the text, never gives the same result twice,
 * and opens only for the payload's owner. Unlike encryption, the audit's SQL can read it.
 */
export const payloadCodec: PayloadCodec = {
  encode: (text, { scope, subjectId }) =>
    Buffer.from(JSON.stringify({ nonce: randomUUID(), scope, subjectId, text })).toString('base64'),
  decode(encoded, owner) {
    const { scope, subjectId, text } = JSON.parse(Buffer.from(encoded, 'base64').toString());
    if (scope === owner.scope && subjectId === owner.subjectId) return text;
    // The library would take a thrown error for an outage of the key store, and might go on.
    console.error(`A payload of ${scope}/${subjectId} was decoded as ${JSON.stringify(owner)}'s.`);
    process.exit(1);
  },
};

export const isEncoded = (column: string) => `starts_with(${column}, 'encoded:')`;

/** SQL for what `encode` wrapped, or NULL for a plain payload. */
export const envelopeOf = (column: string) => `(CASE WHEN ${isEncoded(column)} THEN
  convert_from(decode(split_part(${column}, '"', 2), 'base64'), 'UTF8')::json END)`;

/** SQL for the payload as it would be stored without a codec. */
export const decoded = (column: string) => `coalesce(${envelopeOf(column)} ->> 'text', ${column})`;
