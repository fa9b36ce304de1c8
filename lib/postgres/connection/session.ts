import type pg from 'pg';
import { watch } from '../../store/deadline.js';
import type { Deadline } from '../../store/deadline.js';
import { cancelQuery } from './cancel.js';
import { breaksConnection, translateError } from './errors.js';
import type { Arguments, Expectations, Parameters, Routine } from './routine.js';

/** How long an interrupted query gets to wind down before its socket is cut. */
const CANCEL_GRACE_MS = 2_000;

/** Every value we select is JSON, whatever type parsers the host has registered. */
const AS_JSON = { getTypeParser: () => JSON.parse } as pg.CustomTypesConfig;

/** Savepoints of concurrent calls in one transaction must not interleave, so the calls queue. */
const lastCalls = new WeakMap<pg.PoolClient, Promise<unknown>>();

export interface SessionSettings extends Deadline {
  expected: Expectations;
  maintenanceTimeoutMs: number;
  /** The connection is inside a transaction of the caller's. */
  joined: boolean;
  /** The host's socket factory, if it has one. */
  stream: pg.ClientConfig['stream'];
  giveBack: (discard: boolean) => void;
}

/**
 * One borrowed connection. It talks to `pg` directly, because TypeORM's logs and errors carry
 * parameter values.
 */
export class Session {
  private discard = false;
  private inTransaction = false;
  // Without a listener, a connection that dies between two queries would crash the process.
  private readonly onConnectionError = () => (this.discard = true);

  constructor(
    private readonly client: pg.PoolClient,
    private readonly settings: SessionSettings,
  ) {
    client.on('error', this.onConnectionError);
  }

  /** Runs a routine. If it fails, a transaction of the caller's stays usable. */
  call<P extends Parameters>(routine: Routine<P>, args: Arguments<P>): Promise<unknown> {
    const { expected, joined, signal, timeoutMs, maintenanceTimeoutMs } = this.settings;
    const deadline = { signal, timeoutMs: routine.slow ? maintenanceTimeoutMs : timeoutMs };
    const run = () => this.send(routine.invocation, routine.bind(expected, args), deadline);
    if (!joined) return run();

    const earlier = lastCalls.get(this.client) ?? Promise.resolve();
    const call = earlier.then(() => this.withinSavepoint('mnemosyne_call', run));
    lastCalls.set(
      this.client,
      call.catch(() => undefined),
    );
    return call;
  }

  /** Runs maintenance SQL with no time limit, and gives its first value, which must be JSON. */
  query(text: string, values?: unknown[]): Promise<unknown> {
    return this.send(text, values, { signal: this.settings.signal, timeoutMs: Infinity });
  }

  /** Runs `work` in a transaction, or under a savepoint of the caller's. */
  async atomically<T>(work: () => Promise<T>): Promise<T> {
    if (this.settings.joined) return this.withinSavepoint('mnemosyne_work', work);
    await this.begin();
    try {
      const value = await work();
      await this.control('COMMIT');
      return value;
    } catch (error) {
      await this.undo('ROLLBACK');
      throw error;
    } finally {
      this.inTransaction = false;
    }
  }

  /** Makes sure that a transaction is open. One that this starts is rolled back by `close`. */
  async begin(): Promise<void> {
    if (this.settings.joined) return;
    // Routines re-read after taking a lock, which a stricter default would defeat.
    await this.control('BEGIN ISOLATION LEVEL READ COMMITTED');
    this.inTransaction = true;
  }

  async close(): Promise<void> {
    if (this.inTransaction) await this.undo('ROLLBACK');
    this.settings.giveBack(this.discard);
    this.client.off('error', this.onConnectionError);
  }

  private async withinSavepoint<T>(name: string, work: () => Promise<T>): Promise<T> {
    await this.control(`SAVEPOINT ${name}`);
    try {
      const value = await work();
      await this.control(`RELEASE ${name}`);
      return value;
    } catch (error) {
      await this.undo(`ROLLBACK TO ${name}; RELEASE ${name}`);
      throw error;
    }
  }

  /** Transaction control goes ahead even after an abort. */
  private control(text: string): Promise<unknown> {
    return this.send(text, undefined, { signal: undefined, timeoutMs: this.settings.timeoutMs });
  }

  /** A rollback fails only on a lost connection, and must not hide the error that led to it. */
  private async undo(text: string): Promise<void> {
    await this.control(text).catch(() => (this.discard = true));
  }

  private async send(text: string, values: unknown[] | undefined, deadline: Deadline) {
    deadline.signal?.throwIfAborted();
    const query = this.client.query<unknown[]>({ text, values, rowMode: 'array', types: AS_JSON });
    let interruption: { reason: Error; over: Promise<void> } | undefined;
    const stopWatching = watch(deadline, 'answer from the database', (reason) => {
      interruption = { reason, over: this.interrupt(query) };
    });
    try {
      const result: Partial<pg.QueryArrayResult<unknown[]>> = await query;
      return result.rows?.[0]?.[0];
    } catch (error) {
      this.discard ||= breaksConnection(error);
      throw interruption?.reason ?? translateError(error);
    } finally {
      stopWatching();
      // A cancel that is still on its way would hit the connection's next query.
      if (interruption) await interruption.over;
    }
  }

  private async interrupt(query: Promise<unknown>): Promise<void> {
    this.discard = true;
    const cut = setTimeout(() => this.client.connection.stream.destroy(), CANCEL_GRACE_MS);
    const cancel = cancelQuery(this.client, this.settings.stream, CANCEL_GRACE_MS);
    await Promise.allSettled([query, cancel]);
    clearTimeout(cut);
  }
}
