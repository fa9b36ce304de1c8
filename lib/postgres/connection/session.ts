import type pg from 'pg';
import type { EntityManager, QueryRunner } from 'typeorm';
import { MnemosyneException } from '../../model/result.js';
import type { Deadline } from '../../store/deadline.js';
import { Channel } from './channel.js';
import { isLockNotAvailable, LockTimeout, MissingRoutine } from './errors.js';
import { pinRoutine } from './pin-model.js';
import type { ResultType } from './result.js';
import { asksForPin } from './routine.js';
import type { Arguments, CallSettings, Expectations, Parameters, Routine } from './routine.js';

export interface SessionSettings extends Deadline {
  expected: Expectations;
  maintenanceTimeoutMs: number;
  manager: EntityManager;
  /** The connection is inside a transaction of the caller's. */
  joined: boolean;
  release: (discard: boolean) => Promise<void>;
}

const SAVEPOINT = 'mnemosyne_work';
const TRANSACTION_LOST =
  "other statements ran on the manager meanwhile, so the manager's whole transaction has failed";

/** One borrowed connection, and the transaction on it. */
export class Session {
  private readonly channel: Channel;
  /** A transaction or a savepoint of our own is open, and will be rolled back after a failure. */
  private inOwnTransaction = false;

  constructor(
    client: pg.PoolClient,
    readonly settings: SessionSettings,
  ) {
    this.channel = new Channel(client, settings.manager);
  }

  /** Runs a routine. If it fails, a transaction of the caller's stays usable. */
  async call<P extends Parameters, R>(
    routine: Routine<P, R>,
    args: Arguments<P>,
    how: CallSettings = {},
  ): Promise<R> {
    let answer = await this.send(routine, args, how);
    if (asksForPin(answer)) {
      await this.send(pinRoutine, {}, how);
      answer = await this.send(routine, args, how);
    }
    if (!asksForPin(answer)) return routine.parse(answer);
    throw new MnemosyneException('Conflict', 'the embedding model is being pinned; retry');
  }

  private async send<P extends Parameters>(
    routine: Routine<P>,
    args: Arguments<P>,
    how: CallSettings,
  ): Promise<unknown> {
    const { expected, joined, signal, timeoutMs, maintenanceTimeoutMs } = this.settings;
    const deadline = { signal, timeoutMs: routine.slow ? maintenanceTimeoutMs : timeoutMs };
    const wrapped = joined && !this.inOwnTransaction;
    if (wrapped) {
      // Calling a function that is not there would abort the transaction.
      const installed = await this.channel.send(
        { ...routine.wrapperLookup, wrapped, reads: true },
        deadline,
      );
      if (!routine.isWrapper(installed)) throw new MissingRoutine();
    }

    const { text, values } = routine.invocation(expected, args, how, wrapped);
    const { reads } = routine;
    const began = performance.now();
    try {
      return await this.channel.send({ text, values, wrapped, reads }, deadline);
    } catch (error) {
      // NOWAIT gives the same SQLSTATE, but at once.
      const waited = performance.now() - began >= (how.lockTimeoutMs ?? Infinity);
      throw waited && isLockNotAvailable(error) ? new LockTimeout() : error;
    }
  }

  /** Runs maintenance SQL with no time limit. */
  async query(text: string, values?: unknown[]): Promise<void> {
    await this.sendUnlimited(text, values);
  }

  /** The same, for a query that selects one JSON value. */
  async select<T>(
    type: Pick<ResultType<T>, 'parse'>,
    text: string,
    values?: unknown[],
  ): Promise<T> {
    return type.parse((await this.sendUnlimited(text, values)) ?? null);
  }

  /** Gives `work` a TypeORM query runner in this session's transaction, with no time limit. */
  async withQueryRunner(work: (runner: QueryRunner) => Promise<void>): Promise<void> {
    const runner = this.settings.manager.connection.createQueryRunner();
    const query = (text: string, values?: unknown[]) =>
      this.channel.sendForRows({ text, values }, this.unlimited);
    // The runner is ours alone, and takes no second connection from the pool.
    Object.assign(runner, { isTransactionActive: true, connect: () => Promise.resolve({ query }) });
    try {
      await work(runner);
    } catch (error) {
      throw (error as { driverError?: Error }).driverError ?? error;
    } finally {
      await runner.release();
    }
  }

  /** Runs `work` in a transaction, or under a savepoint of the caller's. */
  async atomically<T>(work: () => Promise<T>): Promise<T> {
    if (this.settings.joined) return this.underSavepoint(work);
    await this.begin();
    try {
      const value = await work();
      await this.control('COMMIT');
      return value;
    } catch (error) {
      await this.endTransaction('ROLLBACK');
      throw error;
    } finally {
      this.inOwnTransaction = false;
    }
  }

  /** Makes sure that a transaction is open. One that this starts is committed by `close`. */
  async begin(): Promise<void> {
    if (this.settings.joined) return;
    // Routines re-read after taking a lock, which a stricter default would defeat.
    await this.control('BEGIN ISOLATION LEVEL READ COMMITTED');
    this.inOwnTransaction = true;
  }

  async close(): Promise<void> {
    if (this.inOwnTransaction) await this.endTransaction('COMMIT');
    const released = this.settings.release(this.channel.discard);
    this.channel.detach();
    await released;
  }

  /** A rollback also undoes what others did on the connection since, which must not go unnoticed. */
  private async underSavepoint<T>(work: () => Promise<T>): Promise<T> {
    let before = 0;
    await this.control(`SAVEPOINT ${SAVEPOINT}`, () => (before = this.channel.othersStatements));
    this.inOwnTransaction = true;
    try {
      const value = await work();
      await this.control(`RELEASE ${SAVEPOINT}`);
      return value;
    } catch (error) {
      let disturbed = false;
      const rolledBack = await this.endTransaction(
        `ROLLBACK TO ${SAVEPOINT}; RELEASE ${SAVEPOINT}`,
        () => {
          disturbed = this.channel.othersStatements !== before;
          // At once, or a commit that is already queued behind the rollback would succeed.
          if (disturbed) queueMicrotask(() => this.channel.failHostTransaction());
        },
      );
      // After a release the connection may be someone else's.
      const { isReleased } = this.settings.manager.queryRunner!;
      if (!rolledBack && !disturbed && !isReleased) this.channel.failHostTransaction();
      if (!disturbed || !(error instanceof MnemosyneException)) throw error;
      throw new MnemosyneException(
        error.code,
        `${error.message}; ${TRANSACTION_LOST}`,
        error.detail,
      );
    } finally {
      this.inOwnTransaction = false;
    }
  }

  private get unlimited(): Deadline {
    return { signal: this.settings.signal, timeoutMs: Infinity };
  }

  private sendUnlimited(text: string, values?: unknown[]): Promise<unknown> {
    return this.channel.send({ text, values }, this.unlimited);
  }

  /** Transaction control goes ahead even after an abort. */
  private async control(text: string, onSent?: () => void): Promise<void> {
    const deadline = { signal: undefined, timeoutMs: this.settings.timeoutMs };
    await this.channel.send({ text, onSent }, deadline);
  }

  /** Gives whether it worked. It does not throw, which would hide the outcome of the work before. */
  private async endTransaction(text: string, onSent?: () => void): Promise<boolean> {
    try {
      await this.control(text, onSent);
      return true;
    } catch {
      this.channel.discard = true;
      return false;
    }
  }
}
