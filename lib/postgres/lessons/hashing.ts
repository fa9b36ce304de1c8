import { createHmac, randomBytes } from 'node:crypto';
import type { CaptureOptions } from '../../store/call-options.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import type { Payloads } from '../shared/payloads.js';
import { termsOf } from './wording.js';

/*
 * A dictionary reverses plain hashes of text. Under a codec they are therefore keyed, with a random
 * key for each scope. The database holds it encoded, so that all replicas agree on it.
 */

const scopeKey = result.row({
  key: result.nullable(result.text),
  /** Of lessons from before the codec was set. They keep their digest, so none comes back twice. */
  plainDigests: result.list(result.text),
});

/** Gives the scope's key, and stores `newKey` if it has none. */
const hashKeyRoutine = new Routine({
  name: 'hash_key',
  parameters: { scope: 'text', newKey: 'text' },
  returns: scopeKey,
  access: 'write',
  dated: true,
  body: sql`
    IF _new_key IS NOT NULL THEN
      PERFORM mnemosyne.refuse_if_erased(_scope, NULL, _began_at);
      INSERT INTO mnemosyne.hash_keys (scope, key) VALUES (_scope, _new_key) ON CONFLICT DO NOTHING;
    END IF;
    RETURN ${scopeKey.of({
      key: sql`(SELECT key FROM mnemosyne.hash_keys WHERE scope = _scope)`,
      plainDigests: sql`ARRAY(
        SELECT digest FROM mnemosyne.lessons WHERE scope = _scope AND encoded_digest IS NULL)`,
    })};`,
});

export const routines = [hashKeyRoutine];

type KeyReader = (
  routine: typeof hashKeyRoutine,
  args: { scope: string; newKey?: string },
) => Promise<result.Parsed<typeof scopeKey>>;

/** Gives hashes the form in which one scope stores them. */
export class LessonHasher {
  private constructor(
    private readonly payloads: Payloads,
    private readonly scope: string,
    private readonly key?: string,
    private readonly plainDigests: string[] = [],
  ) {}

  /** Reads the key each time: a cached one could outlive an erase of its scope on another replica. */
  static async open(payloads: Payloads, scope: string, read: KeyReader): Promise<LessonHasher> {
    if (!payloads.encodes) return new LessonHasher(payloads, scope);
    let stored = await read(hashKeyRoutine, { scope });
    if (stored.key === null) {
      const newKey = await payloads.seal(randomBytes(32).toString('hex'), { scope });
      stored = await read(hashKeyRoutine, { scope, newKey });
    }
    const key = (await payloads.open(stored.key, { scope })) as string;
    return new LessonHasher(payloads, scope, key, stored.plainDigests);
  }

  static forCall({ payloads, database }: Context, scope: string, options: CaptureOptions) {
    return LessonHasher.open(payloads, scope, (routine, args) =>
      database.call(routine, args, options),
    );
  }

  /** An export needs the plain hash, so a keyed one has that beside it, encoded. */
  async digestColumns(hash: string): Promise<{ digest: string; encoded_digest?: string }> {
    if (this.key === undefined || this.plainDigests.includes(hash)) return { digest: hash };
    return {
      digest: this.keyed(hash).toString('hex'),
      encoded_digest: await this.payloads.seal(hash, { scope: this.scope }),
    };
  }

  terms(text: string): number[] {
    return termsOf(text)
      .map((term) => this.keyed(term).readInt32BE())
      .sort((a, b) => a - b);
  }

  private keyed(text: string): Buffer {
    return createHmac('sha256', this.key ?? '')
      .update(text)
      .digest();
  }
}
