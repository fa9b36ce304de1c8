export interface PayloadContext {
  scope: string;
  subjectId?: string;
}

/** Lets the host encrypt positions, inputs, results, failures and questions before storage. */
export interface PayloadCodec {
  encode(plaintext: string, context: PayloadContext): string | Promise<string>;
  decode(encoded: string, context: PayloadContext): string | Promise<string>;
}
