import { digestOf } from '../../model/json.js';
import type { KnownVectors } from '../../store/call-options.js';
import type { RunInput } from '../agent.types.js';
import { requestIn } from './words.js';
import type { Words } from './words.js';

const MOST_VECTORS = 1_000;
/** An erase cannot reach every process, so a vector is kept no longer than a reply may take. */
const KEPT_MS = 300_000;

/**
 * Carries a request's vector to the next turn of a conversation that has no task to keep it. No text
 * is kept, and a vector goes only to a turn with the same scope, subject and request.
 */
export class RecentVectors {
  /** Oldest first. */
  private readonly kept = new Map<string, { vector: Float32Array; expiry: NodeJS.Timeout }>();

  /**
   * Adds the request's vector to `known`, unless the latest message has changed the request. Gives a
   * function to call once the turn may have embedded it.
   */
  share({ scope, subjectId }: RunInput, words: Words, known: KnownVectors): () => void {
    const request = requestIn(words);
    if (request === undefined) return () => undefined;
    const key = digestOf([scope, subjectId ?? null, request]);
    const vector = this.kept.get(key)?.vector;
    if (vector && request === requestIn({ ...words, latest: [] })) known.set(request, vector);
    return () => this.keep(key, known.get(request));
  }

  private keep(key: string, vector: Float32Array | undefined): void {
    if (!vector) return;
    this.forget(key);
    const expiry = setTimeout(() => this.kept.delete(key), KEPT_MS).unref();
    this.kept.set(key, { vector, expiry });
    if (this.kept.size > MOST_VECTORS) this.forget(this.kept.keys().next().value!);
  }

  private forget(key: string): void {
    clearTimeout(this.kept.get(key)?.expiry);
    this.kept.delete(key);
  }
}
