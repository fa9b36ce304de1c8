import { unwrap } from 'nestjs-mnemosyne';
import { capture, cosine, graphOf, vectorOf } from '../support/fixtures.js';

/** Stores each vector as a Reasonlet named by its position, or as a cue of `nameOf` that. */
export async function storeAll(
  store,
  scope,
  vectors,
  { nameOf = String, extra = (_) => ({}) } = {},
) {
  const captures = vectors.map((embedding, index) =>
    capture(scope, { embedding, graph: graphOf(nameOf(index)), ...extra(index) }),
  );
  return (await store.rememberMany(captures, { nearDuplicateSimilarity: 2 })).map(unwrap);
}

export async function namesFound(store, query, options?) {
  return unwrap<{ reasonlet: { name: string } }[]>(await store.search(query, options)).map(
    ({ reasonlet }) => reasonlet.name,
  );
}

/** By brute force. A position whose vector is missing is left out. */
export function namesNearest(vectors, embedding, limit, nameOf = String) {
  const ranked = vectors
    .flatMap((vector, index) => (vector ? [[nameOf(index), cosine(vector, embedding)]] : []))
    .sort((a, b) => b[1] - a[1]);
  return [...new Set(ranked.map(([name]) => name))].slice(0, limit);
}

/** The share of the true 20 nearest that the store finds, over all the queries. */
export async function recallOf(
  store,
  scope,
  vectors,
  queries,
  { nameOf = String, intent = undefined } = {},
) {
  let found = 0;
  for (const embedding of queries) {
    const names = await namesFound(store, { scope, embedding, intent, limit: 20 });
    found += namesNearest(vectors, embedding, 20, nameOf).filter((name) =>
      names.includes(name),
    ).length;
  }
  return found / (20 * queries.length);
}

export const randomVectors = (seed, count, dimensions?) =>
  Array.from({ length: count }, (_, index) => vectorOf(`${seed} ${index}`, dimensions));

/** Around 200 centres, which all sets of one length share. */
export function clusteredVectors(seed, count, dimensions?) {
  const centres = randomVectors('centre', 200, dimensions);
  return randomVectors(seed, count, dimensions).map((noise, index) =>
    noise.map((value, i) => 0.7 * value + centres[index % 200][i]),
  );
}
