import { MnemosyneException } from '../../model/result.js';
import { sleep } from '../../store/deadline.js';
import type { Deadline } from '../../store/deadline.js';
import { LockTimeout } from './errors.js';
import { Semaphore } from '../../store/semaphore.js';

/** Longer than a wait behind ordinary writes, which should not need a second try. */
const LOCK_WAIT_MS = 100;
/** For the first try of a write in a scope where others are already blocked. */
const BRIEF_LOCK_WAIT_MS = 5;
const LONGEST_ERASE_PAUSE_MS = 1_000;

/** Lets a limited number of scopes hold a connection, each for one task at a time. */
class Lane {
  private readonly scopes = new Map<string | undefined, Semaphore>();
  private readonly connections: Semaphore;

  constructor(connections: number) {
    this.connections = new Semaphore(Math.max(1, Math.floor(connections)));
  }

  has(scope: string | undefined): boolean {
    return this.scopes.has(scope);
  }

  async run<T>(scope: string | undefined, deadline: Deadline, task: () => Promise<T>): Promise<T> {
    const turns = this.scopes.get(scope) ?? new Semaphore(1);
    this.scopes.set(scope, turns);
    try {
      return await turns.run(deadline, 'lock', () => this.connections.run(deadline, 'lock', task));
    } finally {
      if (turns.idle && this.scopes.get(scope) === turns) this.scopes.delete(scope);
    }
  }
}

/**
 * One attempt. It reads its lock time-out once it has a connection, when contention may have
 * changed.
 */
type Try<T> = (lockTimeoutMs: () => number) => Promise<T>;

/**
 * Keeps calls that wait for a lock from using up the host's pool. A call waits on the server only
 * briefly. Then it gives its connection back, and tries again in turn with other blocked calls.
 */
export class LockWaits {
  private readonly writes: Lane;
  private readonly erases: Lane;
  private readonly imports: Lane;

  constructor(poolSize: number) {
    this.writes = new Lane(poolSize / 5);
    this.erases = new Lane(poolSize / 5);
    this.imports = new Lane(poolSize / 3);
  }

  write<T>(scope: string | undefined, deadline: Deadline, write: Try<T>): Promise<T> {
    return retry(
      deadline,
      () => write(() => (this.writes.has(scope) ? BRIEF_LOCK_WAIT_MS : LOCK_WAIT_MS)),
      (remaining) => this.writes.run(scope, remaining, () => write(() => LOCK_WAIT_MS)),
    );
  }

  /**
   * A waiting erase holds up the scope's writes, so it pauses to let them through. Each wait is
   * twice the last, so that overlapping transactions cannot keep it out for ever.
   */
  erase<T>(scope: string | undefined, deadline: Deadline, erase: Try<T>): Promise<T> {
    let waitMs = LOCK_WAIT_MS;
    return retry(
      deadline,
      () => erase(() => (this.erases.has(scope) ? BRIEF_LOCK_WAIT_MS : waitMs)),
      async (remaining) => {
        await sleep(Math.min(waitMs, LONGEST_ERASE_PAUSE_MS), remaining.signal);
        waitMs = Math.min(2 * waitMs, remaining.timeoutMs);
        return this.erases.run(scope, remaining, () => erase(() => waitMs));
      },
    );
  }

  /** An import cannot be tried again, since it consumes its source. It waits for its turn here. */
  import<T>(scope: string | undefined, deadline: Deadline, work: () => Promise<T>): Promise<T> {
    return this.imports.run(scope, deadline, work);
  }
}

async function retry<T>(
  { signal, timeoutMs }: Deadline,
  first: () => Promise<T>,
  again: (remaining: Deadline) => Promise<T>,
): Promise<T> {
  const end = performance.now() + timeoutMs;
  for (let next = first; ;) {
    try {
      return await next();
    } catch (error) {
      if (!(error instanceof LockTimeout)) throw error;
    }
    const remainingMs = Math.ceil(end - performance.now());
    if (remainingMs <= 0) {
      throw new MnemosyneException('Unavailable', `no lock within ${timeoutMs} ms`);
    }
    next = () => again({ signal, timeoutMs: remainingMs, limitMs: timeoutMs });
  }
}
