/** So few that many words share each, and a bucket does not tell which was said. */
export const WORD_BUCKETS = 4096;

/** FNV-1a. Stored traces and models depend on it. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

export function combine(first: number, second: number): number {
  const mixed = Math.imul(first ^ Math.imul(second + 1, 0x9e3779b1), 0x85ebca6b);
  return (mixed ^ (mixed >>> 15)) >>> 0;
}

export function bucketOf(word: string): number {
  return combine(hashText(word), 0) % WORD_BUCKETS;
}
