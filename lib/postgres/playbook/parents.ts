import { Logger } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { identifier } from '../../model/fields.js';
import { MnemosyneException } from '../../model/result.js';
import { Inheritance } from '../../playbook/inheritance.js';
import type { CallOptions } from '../../store/call-options.js';
import { waitFor } from '../../store/deadline.js';
import { readInheritance } from './read-inheritance.js';
import type { Source } from './read-inheritance.js';

/** Gives the scope whose playbook this one inherits, if any. */
export type ParentScope = (
  scope: string,
) => string | null | undefined | Promise<string | null | undefined>;

/** How long a call waits for the parent once its own work is done. Half of an agent's default. */
const PATIENCE_MS = 1_000;
const MOST_PARENTS = 1_000;
const MOST_NOTED_SCOPES = 1_000;

const logger = new Logger('Mnemosyne');

/** One parent's playbook, as this process last read it. */
class Cache {
  held = Inheritance.NONE;
  /** A call has given up waiting, so none waits until a read gets through. */
  private isSlow = false;
  private isFailing = false;
  private running: Promise<unknown> = Promise.resolve();
  private next: Promise<Inheritance> | undefined;

  constructor(
    private readonly source: Source,
    private readonly scope: string,
    private readonly shutdown: () => AbortSignal,
  ) {}

  /** Asks for a read that begins after this call. The function waits for it, or gives the last playbook. */
  refresh(manager: EntityManager | null, signal?: AbortSignal): () => Promise<Inheritance> {
    // A read on the caller's own connection must end before the call does.
    const isShared = !manager?.queryRunner;
    const reading = isShared ? this.share(manager) : this.read(manager, signal);
    reading.catch(() => undefined);
    return async () => {
      if (isShared && this.isSlow) return this.held;
      try {
        const deadline = { signal, timeoutMs: isShared ? PATIENCE_MS : Infinity };
        return await waitFor(reading, deadline, 'answer', () => (this.isSlow = !signal?.aborted));
      } catch (error) {
        signal?.throwIfAborted();
        this.noteFailure(error);
        return this.held;
      }
    };
  }

  /** All who ask during one read share the next, so a parent takes one connection at most. */
  private share(manager: EntityManager | null): Promise<Inheritance> {
    const signal = this.shutdown();
    const start = () => {
      this.next = undefined;
      return (this.running = this.read(manager, signal));
    };
    return (this.next ??= this.running.then(start, start));
  }

  private async read(manager: EntityManager | null, signal?: AbortSignal): Promise<Inheritance> {
    this.held = await readInheritance(this.source, this.scope, this.held, { manager, signal });
    this.isSlow = this.isFailing = false;
    return this.held;
  }

  private noteFailure(error: unknown): void {
    const cause = error instanceof MnemosyneException ? error.message : 'an unexpected error';
    if (!this.isFailing) {
      logger.warn(`A parent scope cannot be read, so its last playbook serves, if any: ${cause}`);
    }
    this.isFailing = true;
  }
}

/** A scope's parent, for one call. */
export interface Parent {
  /** As last read, which may be out of date. */
  held: Inheritance;
  refresh(): () => Promise<Inheritance>;
}

/** Keeps each parent's playbook in memory, so that a turn only has to ask whether it has changed. */
export class Parents {
  /** By `DataSource`, or under `withTenant` all in one. */
  private readonly caches = new WeakMap<object, Map<string, Cache>>();
  private readonly current = new Map<string, string[]>();
  private reads = new AbortController();

  constructor(
    private readonly parentScope: ParentScope | undefined,
    private readonly source: Source,
  ) {}

  async of(scope: string, options: CallOptions): Promise<Parent | undefined> {
    const parent = (await this.parentScope?.(scope)) ?? scope;
    if (parent === scope) return undefined;
    if (!identifier.safeParse(parent).success) {
      throw new TypeError('parentScope must give a scope, or undefined');
    }
    const { database } = this.source;
    // The call's own manager is the tenant's, and need not reach the parent.
    const manager = database.routesByTenant() ? null : database.managerFor(options);
    const home = database.routesByTenant() ? this : (manager ?? database.defaultManager).connection;
    const cache = this.cacheOf(home, parent);
    return { held: cache.held, refresh: () => cache.refresh(manager, options.signal) };
  }

  /** What the scope inherits now. */
  async read(scope: string, options: CallOptions): Promise<Inheritance> {
    return (await this.of(scope, options))?.refresh()() ?? Inheritance.NONE;
  }

  /** The same for background work, which can do with what the latest turn read. */
  async recent(scope: string, options: CallOptions): Promise<Inheritance> {
    const parent = await this.of(scope, options);
    return parent?.held === Inheritance.NONE
      ? parent.refresh()()
      : (parent?.held ?? Inheritance.NONE);
  }

  /**
   * Runs `work` on the last playbook while the parent is asked whether that still holds, and again if it
   * does not.
   */
  async using<T>(
    scope: string,
    options: CallOptions,
    work: (parent: Inheritance) => Promise<T>,
  ): Promise<T> {
    const parent = await this.of(scope, options);
    if (!parent) return work(Inheritance.NONE);
    const refreshed = parent.refresh();
    const working = work(parent.held);
    const current = await working.then(refreshed, refreshed);
    const value = await working;
    return current === parent.held ? value : work(current);
  }

  /** Notes which of the scope's copies a turn's read found up to date, which saves its capture a query. */
  noteCurrent(scope: string, ids: string[]): void {
    if (this.current.size >= MOST_NOTED_SCOPES) this.current.clear();
    this.current.set(scope, ids);
  }

  wasCurrent(scope: string, id: string): boolean {
    return this.current.get(scope)?.includes(id) ?? false;
  }

  /** Ends the reads that outlived their calls, before the host closes its pool. */
  stop(): void {
    this.reads.abort();
    this.reads = new AbortController();
  }

  private cacheOf(home: object, parent: string): Cache {
    const caches = this.caches.get(home) ?? new Map<string, Cache>();
    this.caches.set(home, caches);
    const cache = caches.get(parent) ?? new Cache(this.source, parent, () => this.reads.signal);
    // A map keeps the order of insertion, so its first key is the one unused for longest.
    caches.delete(parent);
    caches.set(parent, cache);
    if (caches.size > MOST_PARENTS) caches.delete(caches.keys().next().value!);
    return cache;
  }
}
