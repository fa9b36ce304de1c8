import { useEffect, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Operation } from '../protocol.js';
import { call } from './api.js';
import type { Answer, Query } from './api.js';
import type { Failure } from './failure.js';
import { savedPages, shownPages } from './place.js';
import { focusMain, useShell } from './shell.js';

export interface Loaded<T> {
  value?: T;
  failure?: Failure;
}

interface Options {
  /** Keeps the first answer, for what never changes or is costly to ask. */
  once?: boolean;
  /** Loads again whenever this changes. */
  trigger?: unknown;
}

/**
 * Loads again with the rest of the page. The last value for the same `key` stays meanwhile, and
 * through an outage, and with it the scroll, the focus and any open form.
 */
export function useLoad<T>(
  key: string,
  load: (signal: AbortSignal) => Promise<T>,
  { once, trigger }: Options = {},
): Loaded<T> {
  const { revision, reportOutage } = useShell();
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});
  const { value, failure } = state.key === key ? state : ({} as Loaded<T>);

  useEffect(() => {
    if (once && value) return;
    const controller = new AbortController();
    const settle = (next: Loaded<T>) => controller.signal.aborted || setState({ key, ...next });
    if (failure?.remedy) settle({ value });
    load(controller.signal).then(
      (value) => settle({ value }),
      (failure: Failure) => settle({ failure, value: failure.remedy && value }),
    );
    return () => controller.abort();
  }, [key, revision, trigger]);

  // A new answer may have taken away the element that had the focus.
  const hadFocus = document.activeElement;
  useLayoutEffect(() => {
    if (hadFocus && !hadFocus.isConnected && document.activeElement === document.body) focusMain();
  }, [value]);

  useEffect(() => failure?.remedy && reportOutage(failure), [failure]);
  return { value, failure };
}

export function useQuery<Name extends Operation>(
  name: Name,
  query: Query<Name>,
  options?: Options,
) {
  return useLoad(JSON.stringify([name, query]), (signal) => call(name, query, signal), options);
}

type Paged = 'list' | 'queue' | 'runs' | 'questions' | 'lessons' | 'rules';
type ItemOf<Name extends Paged> = Answer<Name>['items'][number];

export interface Pages<Item> {
  items: Item[];
  /** Loads another page, if there is one. */
  more?: () => void;
}

export function usePages<Name extends Paged>(name: Name, query: Query<Name>) {
  const key = JSON.stringify([name, query]);
  const [asked, setAsked] = useState<{ key: string; count: number }>();
  const countAtFirst = useMemo(() => savedPages(key), [key]);
  const count = asked?.key === key ? asked.count : countAtFirst;
  useEffect(() => {
    shownPages.set(key, count);
    return () => shownPages.delete(key);
  }, [key, count]);
  const pages = useMemo((): Answer<Paged>[] => [], [key, useShell().revision]);

  async function load(signal: AbortSignal): Promise<Pages<ItemOf<Name>>> {
    const cursor = () => pages.at(-1)?.nextCursor;
    while (pages.length === 0 || (pages.length < count && cursor())) {
      pages.push(await call<Paged>(name, { ...query, cursor: cursor() }, signal));
    }
    return {
      items: pages.flatMap((page): ItemOf<Paged>[] => page.items),
      more: cursor() ? () => setAsked({ key, count: count + 1 }) : undefined,
    };
  }
  return useLoad(key, load, { trigger: asked });
}
