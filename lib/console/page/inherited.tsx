import { createContext } from 'preact';
import type { ComponentChildren } from 'preact';
import { useContext } from 'preact/hooks';
import type { Inherited } from '../protocol.js';
import { call } from './api.js';
import { useLoad } from './loading.js';

const NOTHING: Inherited = { procedures: [], lessons: [], rules: [] };

/** The scope from which this one inherits, if any. */
export const ParentContext = createContext<string | undefined>(undefined);

export function useInherited(): Inherited {
  const parent = useContext(ParentContext);
  const load = async (signal: AbortSignal) => (parent ? call('inherited', {}, signal) : NOTHING);
  return useLoad('inherited', load).value ?? NOTHING;
}

export function InheritedBadge() {
  return (
    <span class="badge">
      From <bdi>{useContext(ParentContext) ?? 'a parent scope'}</bdi>
    </span>
  );
}

export function InheritedNote() {
  const parent = <bdi>{useContext(ParentContext) ?? 'a parent scope'}</bdi>;
  return <>Inherited from {parent}, and changed only there.</>;
}

/** Rows that have no buttons, below a list of the scope's own. */
export function InheritedRows({ rows }: { rows: ComponentChildren[] }) {
  if (rows.length === 0) return null;
  return (
    <section aria-labelledby="inherited-title">
      <h3 id="inherited-title">
        <InheritedNote />
      </h3>
      <ul class="frame rows">
        {rows.map((row) => (
          <li>
            <div>{row}</div>
          </li>
        ))}
      </ul>
    </section>
  );
}
