import type { KnownVectors } from '../../store/call-options.js';
import { cueRequestsOf, requestsOf } from './run-state.js';
import type { StoredTurn } from './run-state.js';

/** Keeps the vector of each request that can become a cue, so that no request is embedded twice. */
export function withVectors(
  turns: StoredTurn[],
  known: KnownVectors | undefined,
  model: string,
): StoredTurn[] {
  const requests = requestsOf(turns);
  const wanted = cueRequestsOf(turns, requests);
  return turns.map(({ embedded, ...turn }, index) => {
    const question = requests[index];
    if (question === undefined || !wanted.has(question)) return turn;
    const found = known?.get(question);
    if (embedded?.question !== question) {
      embedded = found && { model, question, vector: toBase64(found) };
    }
    if (embedded) wanted.delete(question);
    return { ...turn, embedded };
  });
}

export function vectorsIn(turns: StoredTurn[], model: string): KnownVectors {
  const vectors: KnownVectors = new Map();
  for (const { embedded } of turns) {
    if (embedded?.model !== model) continue;
    const { buffer } = Uint8Array.from(Buffer.from(embedded.vector, 'base64'));
    vectors.set(embedded.question, new Float32Array(buffer));
  }
  return vectors;
}

function toBase64({ buffer, byteOffset, byteLength }: Float32Array): string {
  return Buffer.from(buffer, byteOffset, byteLength).toString('base64');
}
