import { unwrap } from 'nestjs-mnemosyne';
import type { ReasonletStore } from 'nestjs-mnemosyne';
import { capture, newScope, vectorOf } from '../support/fixtures.js';

/** The store's calls in a fresh scope, unwrapped. */
export function inNewScope(store: ReasonletStore) {
  const scope = newScope();
  const search = async (question, rest = {}) =>
    unwrap(await store.search({ scope, embedding: vectorOf(question), limit: 10, ...rest }));

  return {
    scope,
    search,
    remember: async (overrides = {}, options = {}) =>
      unwrap(await store.remember(capture(scope, overrides), options)),
    get: async ({ reasonletId }) => unwrap(await store.get({ scope, reasonletId })),
    list: async () => unwrap(await store.list({ scope })).items,
    judge: async ({ executionId }, feedback) =>
      unwrap(await store.recordFeedback({ scope, executionId, ...feedback })),
    runs: async ({ reasonletId }) =>
      unwrap(await store.listExecutions({ scope, reasonletId })).items,
    run: async ({ reasonletId }, overrides = {}) =>
      unwrap(await store.recordExecution({ scope, reasonletId, ...A_RUN, ...overrides })),
    /** The ids of the Reasonlets that have this very question as a cue. */
    cuedBy: async (question) =>
      (await search(question)).filter((hit) => hit.similarity > 0.9999).map((h) => h.reasonlet.id),
  };
}

export const A_RUN = { outcome: { success: true }, provenance: { source: 'test' } };
export const FAILED = { outcome: { success: false } };
export const asked = (question) => ({ question, embedding: vectorOf(question) });
