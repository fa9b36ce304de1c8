import { unwrap } from '../model/result.js';
import type { Result } from '../model/result.js';
import type { ReasonletStore } from '../store/reasonlet.store.js';
import type { Page } from '../store/store.types.js';
import { MOST_COUNTED } from './protocol.js';
import type { Waiting } from './protocol.js';

/** Nothing waits of a kind that a custom store lacks. */
const sizeOf = (page: Result<Page<unknown>>) =>
  !page.ok && page.error.code === 'Unsupported' ? 0 : unwrap(page).items.length;

export async function countWaiting(
  store: ReasonletStore,
  scope: string,
  withLessons: boolean,
): Promise<Waiting> {
  const query = { scope, status: 'pending_review', limit: MOST_COUNTED + 1 } as const;
  return {
    procedures: sizeOf(await store.list(query)),
    lessons: withLessons ? sizeOf(await store.listLessons(query)) : 0,
    rules: sizeOf(await store.listRules(query)),
  };
}
