import { useState } from 'preact/hooks';
import { scope } from '../api.js';

/** State that outlasts a reload, a sign-in or a visit to another page, for as long as the tab does. */
export function useUnsaved<T>(name: string) {
  const key = JSON.stringify([location.pathname, scope, name]);
  const [value, setValue] = useState(() =>
    inStorage((storage) => JSON.parse(storage.getItem(key)!) as T),
  );
  function keep(next: T | undefined) {
    setValue(next);
    inStorage((storage) =>
      next ? storage.setItem(key, JSON.stringify(next)) : storage.removeItem(key),
    );
  }
  return [value ?? undefined, keep] as const;
}

/** A browser may block the storage, or find it full. The form works without. */
function inStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}
