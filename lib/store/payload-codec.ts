export interface PayloadContext {
  scope: string;
  subjectId?: string;
}

/**
 * Lets the host encrypt questions, lessons, open turns, positions, inputs, results and failures.
 * Lessons from errors and from people are encoded without a subject.
 */
export interface PayloadCodec {
  encode(plaintext: string, context: PayloadContext): string | Promise<string>;
  decode(encoded: string, context: PayloadContext): string | Promise<string>;
}
