// A scope's lessons are bounded for each tool, so these can read them all.
import type { Lesson } from '../model/lesson.js';
import { LIMITS } from '../model/limits.js';
import { unwrap } from '../model/result.js';
import type { LessonsQuery } from '../store/lessons.types.js';
import type { ReasonletStore } from '../store/reasonlet.store.js';

const ERRORS_LISTED = 5;

async function allLessons(store: ReasonletStore, query: LessonsQuery): Promise<Lesson[]> {
  const { items, nextCursor } = unwrap(
    await store.listLessons({ ...query, limit: LIMITS.pageSize }),
  );
  return nextCursor
    ? [...items, ...(await allLessons(store, { ...query, cursor: nextCursor }))]
    : items;
}

/** The errors that still occur, by how many people met them. */
export async function commonestErrors(store: ReasonletStore, scope: string): Promise<Lesson[]> {
  const lessons = await allLessons(store, { scope, origin: 'error' });
  const occurring = lessons.filter(({ faded }) => !faded);
  return occurring.sort((a, b) => b.subjects - a.subjects).slice(0, ERRORS_LISTED);
}

/** Leaves out those that are gone. */
export async function lessonsById(
  store: ReasonletStore,
  scope: string,
  ids: string[],
): Promise<Lesson[]> {
  if (ids.length === 0) return [];
  return (await allLessons(store, { scope })).filter(({ id }) => ids.includes(id));
}
