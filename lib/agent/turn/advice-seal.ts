import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Stands in for the database's secret beside a custom store, and until that can be read. */
const PROCESS_SECRET = randomBytes(32).toString('hex');

/** Encrypts advice that travels with the host's messages, so that no client can read or alter it. */
export class AdviceSeal {
  private readonly keys: Buffer[];

  constructor(scope: string, sharedSecret: string | undefined) {
    const secrets = sharedSecret ? [sharedSecret, PROCESS_SECRET] : [PROCESS_SECRET];
    this.keys = secrets.map((secret) => createHmac('sha256', secret).update(scope).digest());
  }

  seal(advice: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.keys[0]!, nonce);
    const body = [cipher.update(advice, 'utf8'), cipher.final()];
    return Buffer.concat([nonce, ...body, cipher.getAuthTag()]).toString('base64');
  }

  /** Gives `undefined` for what was altered, or sealed for another scope or with another secret. */
  open(sealed: unknown): string | undefined {
    if (typeof sealed !== 'string') return undefined;
    const bytes = Buffer.from(sealed, 'base64');
    for (const key of this.keys) {
      try {
        const nonce = bytes.subarray(0, NONCE_BYTES);
        const decipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES });
        decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
        const body = decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES));
        return Buffer.concat([body, decipher.final()]).toString('utf8');
      } catch {
        continue;
      }
    }
    return undefined;
  }
}
