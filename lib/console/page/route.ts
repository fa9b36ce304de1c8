// All that a reload or a link must keep is after the "#", which a browser never sends to a server.
import { useEffect, useState } from 'preact/hooks';

export const VIEWS = {
  overview: 'Overview',
  procedures: 'Procedures',
  review: 'Review',
  lessons: 'Lessons',
  rules: 'Rules',
  recall: 'Recall',
  run: 'Run',
  edit: 'Edit',
};
export type View = keyof typeof VIEWS;

export type Params = Record<string, string | undefined>;

export interface Route {
  view: View;
  id?: string;
  params: Params;
}

/** Links to a view keep its filters, but not what was chosen for one procedure. */
const keptParams = new Map<View, Params>();

export function linkTo(view: View, id?: string, params = keptParams.get(view) ?? {}): string {
  const given = Object.entries(params).filter((entry): entry is [string, string] => !!entry[1]);
  const query = given.length > 0 ? `?${new URLSearchParams(given)}` : '';
  return `#/${view}${id ? `/${id}` : ''}${query}`;
}

function currentRoute(): Route {
  const [, name, id, query] = /^#\/(\w+)(?:\/([^?]*))?(\?.*)?$/.exec(location.hash) ?? [];
  const view = choiceOf(VIEWS, name) ?? 'overview';
  const params = Object.fromEntries([...new URLSearchParams(query)].filter(([, value]) => value));
  const { compare, runs, ...kept } = params;
  keptParams.set(view, kept);
  return { view, id: id || undefined, params };
}

/** Changes the address without adding to the browser's history. */
export function setParams(changes: Params): void {
  const { view, id, params } = currentRoute();
  location.replace(linkTo(view, id, { ...params, ...changes }));
}

/** The name, if `choices` has it. A link may hold anything. */
export function choiceOf<Name extends string>(choices: Record<Name, unknown>, name = '') {
  return Object.hasOwn(choices, name) ? (name as Name) : undefined;
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = () => setRoute(currentRoute());
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
