import { createContext } from 'preact';
import { useContext, useEffect, useMemo, useState } from 'preact/hooks';
import type { ConsoleAction } from '../console.options.js';
import type { Operation } from '../protocol.js';
import { call } from './api.js';
import type { Answer, Query } from './api.js';

interface Shell {
  may: (action: ConsoleAction) => boolean;
  /** Counts the changes made, so that everything on show loads again after each. */
  revision: number;
  changed: (announcement?: string) => void;
}

export const ShellContext = createContext<Shell>({ may: () => false, revision: 0, changed() {} });
export const useShell = () => useContext(ShellContext);

export interface Loaded<T> {
  value?: T;
  error?: string;
  retry: () => void;
}

/** While the same `key` loads again, the last value stays, and with it the scroll and the focus. */
function useLoad<T>(key: string, load: (signal: AbortSignal) => Promise<T>, trigger?: unknown) {
  const { revision } = useShell();
  const [attempt, setAttempt] = useState(0);
  const [state, setState] = useState<{ key?: string; value?: T; error?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    const settle = (outcome: object) => controller.signal.aborted || setState({ key, ...outcome });
    load(controller.signal).then(
      (value) => settle({ value }),
      (error: Error) => settle({ error: error.message }),
    );
    return () => controller.abort();
  }, [key, revision, attempt, trigger]);

  function retry() {
    setState({});
    setAttempt(attempt + 1);
  }
  return { ...(state.key === key ? state : {}), retry } satisfies Loaded<T>;
}

/** Loads again whenever `trigger` changes. */
export function useQuery<Name extends Operation>(
  name: Name,
  query: Query<Name>,
  trigger?: unknown,
) {
  return useLoad(JSON.stringify([name, query]), (signal) => call(name, query, signal), trigger);
}

type Paged = 'list' | 'lineage' | 'runs';

export interface Pages<Item> {
  items: Item[];
  /** Loads another page, if there is one. */
  more?: () => void;
}

export function usePages<Name extends Paged>(name: Name, query: Query<Name>, atFirst = 1) {
  const key = JSON.stringify([name, query]);
  const [asked, setAsked] = useState({ key, count: atFirst });
  const count = asked.key === key ? asked.count : atFirst;
  const pages = useMemo((): Answer<Paged>[] => [], [key, useShell().revision]);

  async function load(signal: AbortSignal): Promise<Pages<Answer<Name>['items'][number]>> {
    const cursor = () => pages.at(-1)?.nextCursor;
    while (pages.length === 0 || (pages.length < count && cursor())) {
      pages.push(await call<Paged>(name, { ...query, cursor: cursor() }, signal));
    }
    return {
      items: pages.flatMap((page): Answer<Paged>['items'][number][] => page.items),
      more: cursor() ? () => setAsked({ key, count: count + 1 }) : undefined,
    };
  }
  return useLoad(key, load, count);
}

/** Runs one piece of work at a time, and keeps its error for display. */
export function useTask() {
  const [state, setState] = useState<{ busy?: boolean; error?: string }>({});
  function run(work: () => Promise<unknown>) {
    if (state.busy) return;
    setState({ busy: true });
    work().then(
      () => setState({}),
      (error: Error) => setState({ error: error.message }),
    );
  }
  return { ...state, run };
}
