import type { Json } from '../../model/json.js';
import { misconfigured, MnemosyneException } from '../../model/result.js';
import type { PayloadCodec, PayloadContext } from '../../store/payload-codec.js';

/** No JSON text begins so, which keeps rows from before the codec readable beside encoded ones. */
export const ENCODED = 'encoded:';

/** Turns payloads into the text that is stored, through the host's codec if there is one. */
export class Payloads {
  constructor(private readonly codec: PayloadCodec | undefined) {}

  /** Whether `seal` needs to be told the subject. */
  get encodes(): boolean {
    return this.codec !== undefined;
  }

  async seal(value: Json | undefined, context: PayloadContext): Promise<string | undefined> {
    if (value === undefined) return undefined;
    const json = JSON.stringify(value);
    if (!this.codec) return json;
    return ENCODED + JSON.stringify(await this.apply('encode', json, context));
  }

  async open(stored: string | null, context: PayloadContext): Promise<Json> {
    if (stored === null) return null;
    if (!stored.startsWith(ENCODED)) return JSON.parse(stored) as Json;
    const encoded = JSON.parse(stored.slice(ENCODED.length)) as string;
    const json = await this.apply('decode', encoded, context);
    try {
      return JSON.parse(json) as Json;
    } catch {
      throw new MnemosyneException('Unavailable', 'payloadCodec.decode gave back other text');
    }
  }

  /** The codec's own error is dropped, since it may quote the payload. */
  private async apply(step: keyof PayloadCodec, text: string, context: PayloadContext) {
    if (!this.codec) {
      throw misconfigured('the payload is encoded: set payloadCodec');
    }
    try {
      const result: unknown = await this.codec[step](text, context);
      if (typeof result === 'string') return result;
    } catch {
      throw new MnemosyneException('Unavailable', `payloadCodec.${step} failed`);
    }
    throw new MnemosyneException('Unavailable', `payloadCodec.${step} must give a string`);
  }
}
