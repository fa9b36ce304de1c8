import { setTimeout } from 'node:timers/promises';
import type { DataSource, EntityManager } from 'typeorm';
import { identifier } from '../../model/fields.js';
import { MnemosyneException } from '../../model/result.js';
import { waitFor } from '../../store/deadline.js';
import type { Deadline } from '../../store/deadline.js';
import { translateHostError } from './errors.js';

/** Calls `work` with the manager that reaches `scope`: a transaction's, or a `DataSource`'s. */
export type WithTenant = <T>(
  scope: string,
  work: (manager: EntityManager) => Promise<T>,
) => Promise<T>;

type ScopeList = Iterable<string> | AsyncIterable<string>;

/** Gives every scope that may hold data. */
export type Scopes = () => ScopeList | Promise<ScopeList>;

/** Runs `work` through the host's `withTenant`, whose own steps get the time-out of a query. */
export async function runAsTenant<T>(
  withTenant: WithTenant,
  scope: string,
  deadline: Deadline,
  work: (manager: EntityManager) => Promise<T>,
): Promise<T> {
  let outcome: Promise<T> | undefined;
  let tooLate: Error | undefined;
  let onEntered: () => void;
  const entered = new Promise<void>((resolve) => (onEntered = resolve));

  async function checkedWork(manager: EntityManager): Promise<T> {
    if (tooLate) throw tooLate;
    if (typeof (manager as EntityManager | undefined)?.connection !== 'object') {
      throw new TypeError('withTenant must give work an EntityManager, such as dataSource.manager');
    }
    return work(manager);
  }

  const whole = (async () => {
    try {
      await withTenant(scope, (manager) => {
        onEntered();
        return (outcome = checkedWork(manager));
      });
    } catch (error) {
      throw translateHostError(error);
    }
  })();

  const awaited = 'connection from withTenant';
  await waitFor(Promise.race([entered, whole]), deadline, awaited, (reason) => (tooLate = reason));
  if (!outcome) {
    throw (tooLate = new TypeError('withTenant must call work, and return its promise'));
  }
  await Promise.allSettled([outcome]);
  const ending = waitFor(whole, { ...deadline, signal: undefined }, 'commit from withTenant');
  await Promise.allSettled([ending]);
  // The work's own failure comes first, even if the host swallowed or wrapped it.
  const value = await outcome;
  await ending;
  return value;
}

/** How long `withTenant` gets to give a fresh answer, where an earlier one is known. */
const LOCATE_PATIENCE_MS = 100;
const MOST_LOCATED_SCOPES = 100_000;

/**
 * Asks `withTenant` which `DataSource` a scope lives in. That may need a connection while the
 * callers' transactions hold the whole pool, so the cached answer is used if a fresh one is slow.
 */
export class TenantLocator {
  private readonly known = new Map<string, DataSource>();
  private readonly asking = new Map<string, Promise<DataSource>>();

  locate(withTenant: WithTenant, scope: string, deadline: Deadline): Promise<DataSource> {
    const fresh = this.asking.get(scope) ?? this.ask(withTenant, scope, deadline.timeoutMs);
    const known = this.known.get(scope);
    if (!known) return waitFor(fresh, deadline, 'connection from withTenant');
    return Promise.race([fresh, setTimeout(LOCATE_PATIENCE_MS, known)]);
  }

  /** Call it with each manager that `withTenant` gives. */
  note(scope: string, { connection }: EntityManager): void {
    if (this.known.size >= MOST_LOCATED_SCOPES) this.known.clear();
    this.known.set(scope, connection);
  }

  /** Callers share it, so it takes no signal. */
  private ask(withTenant: WithTenant, scope: string, timeoutMs: number): Promise<DataSource> {
    const answer = runAsTenant(withTenant, scope, { signal: undefined, timeoutMs }, (manager) => {
      this.note(scope, manager);
      return Promise.resolve(manager.connection);
    }).finally(() => this.asking.delete(scope));
    this.asking.set(scope, answer);
    return answer;
  }
}

export async function listScopes(scopes: Scopes | undefined): Promise<string[]> {
  if (!scopes) {
    throw new MnemosyneException(
      'Unsupported',
      'with withTenant, work over all scopes needs the scopes option: set it, or name a scope',
    );
  }
  const given = await scopes();
  const found = new Set<string>();
  // A string is iterable too, and would be read as one scope for each character.
  for await (const scope of typeof given === 'object' && given ? given : [undefined]) {
    const checked = identifier.safeParse(scope);
    if (!checked.success) throw new TypeError('scopes() must give a list of scopes, as strings');
    found.add(checked.data);
  }
  return [...found];
}
