import type { DataSource, EntityManager } from 'typeorm';
import { MnemosyneException } from '../../model/result.js';
import type { CallOptions } from '../../store/call-options.js';
import { waitFor } from '../../store/deadline.js';
import type { Deadline } from '../../store/deadline.js';
import {
  borrow,
  managerForTransactions,
  poolOptions,
  requireOpen,
  ROW_SECURITY_APPLIES,
} from './borrow.js';
import { sendDated } from './capture-start.js';
import type { CaptureStart } from './capture-start.js';
import { MissingRoutine } from './errors.js';
import { LockWaits } from './lock-waits.js';
import { pingRoutine } from './ping.js';
import * as result from './result.js';
import type { Arguments, Expectations, Parameters, Routine } from './routine.js';
import { Session } from './session.js';
import { sql } from './sql.js';
import { listScopes, runAsTenant, TenantLocator } from './tenants.js';
import type { Scopes, WithTenant } from './tenants.js';

export interface DatabaseSettings {
  /** Called for each use, because Nest may build the host's `DataSource` after our providers. */
  dataSource: () => DataSource;
  currentManager?: () => EntityManager | null | undefined;
  withTenant?: WithTenant;
  scopes?: Scopes;
  expected: Expectations;
  timeoutMs: number;
  maintenanceTimeoutMs: number;
}

export interface SessionOptions extends CallOptions {
  /** For `withTenant`. A call takes it from its arguments. */
  scope?: string;
  /** A replica will do, if the `DataSource` has one and the caller gave no manager. */
  replica?: boolean;
  /** For a routine that is `dated`. */
  startedAt?: number;
}

type Work<T> = (session: Session) => Promise<T>;

/** Decides which connection a call runs on. Operations know nothing of it. */
export class Database {
  private waits: LockWaits | undefined;
  private readonly locator = new TenantLocator();

  constructor(private readonly settings: DatabaseSettings) {}

  /** Of the module's `DataSource`. Like any manager, it bypasses `withTenant`. */
  get defaultManager(): EntityManager {
    return this.settings.dataSource().manager;
  }

  async call<P extends Parameters, R>(
    routine: Routine<P, R>,
    args: Arguments<P>,
    options: SessionOptions = {},
  ): Promise<R> {
    const scope = options.scope ?? (args.scope as string | null | undefined) ?? undefined;
    const { signal, replica, startedAt } = options;
    const target = await this.bind({ signal, replica, startedAt, scope, manager: options.manager });
    const once = (lockTimeoutMs?: () => number) =>
      this.onTarget(target, (manager) =>
        this.callOn(manager, routine, args, target, lockTimeoutMs),
      );
    try {
      // Retrying after a lock wait frees a pool connection, which is no gain on the host's own.
      if (!routine.waitsForLocks || target.manager?.queryRunner) return await once();
      const deadline = this.deadline(options, routine.slow);
      return await this.lockWaits[routine.erases ? 'erase' : 'write'](scope, deadline, once);
    } catch (error) {
      // A newer release may have replaced the routine, in which case this says so.
      if (error instanceof MissingRoutine && routine.name !== pingRoutine.name) {
        await this.call(pingRoutine, {}, target);
      }
      throw error;
    }
  }

  /** For work of several statements, which may open a transaction on its session. */
  withSession<T>(options: SessionOptions = {}, work: Work<T>): Promise<T> {
    return this.onTarget(options, async (manager) =>
      this.using(await this.requireTransactions(manager, options), options, work),
    );
  }

  /** A session that keeps its connection for long. Only a few run at once, and one in a scope. */
  async withImportSession<T>(options: SessionOptions, work: Work<T>): Promise<T> {
    const target = await this.bind(options);
    const run = () => this.withSession(target, work);
    if (target.manager?.queryRunner) return run();
    return this.lockWaits.import(options.scope, this.deadline(options, true), run);
  }

  /** For work that outlives a callback, such as a stream. The caller must close the session. */
  open(options: SessionOptions = {}): Promise<Session> {
    return new Promise((resolve, reject) => {
      const ended: Promise<void> = this.onTarget(options, async (given) => {
        const manager = await this.requireTransactions(given, options);
        await new Promise<void>((leave, fail) => {
          this.connect(manager, options, () => (leave(), ended)).then(resolve, fail);
        });
      }).catch(reject);
    });
  }

  /**
   * The scopes to loop over for work on all of them: the host's, or what `find` gives where one
   * connection sees them all. Throws if row-level security would silently hide some.
   */
  async scopes<T>(
    options: CallOptions | undefined,
    find: () => T[] | Promise<T[]>,
  ): Promise<(string | T)[]> {
    if (this.routesByTenant(options)) return listScopes(this.settings.scopes);
    if (this.managerFor(options)) return find();
    const hidesRows = await this.withSession(options, (session) =>
      session.select(result.boolean, sql`SELECT pg_catalog.to_json(${ROW_SECURITY_APPLIES})`),
    );
    if (!hidesRows) return find();
    throw new MnemosyneException(
      'Unsupported',
      'row-level security hides the scopes from this role: set withTenant and scopes, ' +
        'or connect as the owner',
    );
  }

  /** Whether `withTenant` chooses the connection, so that it may differ from scope to scope. */
  routesByTenant(options?: CallOptions): boolean {
    return this.settings.withTenant !== undefined && !options?.manager;
  }

  /**
   * Chooses a call's manager. The ambient transaction is joined only if the scope lives in its
   * database. Otherwise the manager is null, and `withTenant` chooses.
   */
  async bind(options: SessionOptions): Promise<SessionOptions> {
    const { withTenant } = this.settings;
    const { scope } = options;
    const manager = this.managerFor(options);
    if (!manager || options.manager || !withTenant) return { ...options, manager };

    const deadline = this.deadline(options);
    const home = scope !== undefined && (await this.locator.locate(withTenant, scope, deadline));
    return { ...options, manager: home === manager.connection ? manager : null };
  }

  managerFor(options?: CallOptions): EntityManager | null {
    const chosen = this.chosenManager(options);
    if (chosen?.queryRunner) requireOpen(chosen.queryRunner);
    return chosen;
  }

  /** For work that follows a call, by when the call's own connection may be gone. */
  backgroundManagerFor(options?: CallOptions): EntityManager | null {
    const chosen = this.chosenManager(options);
    if (!chosen?.queryRunner) return chosen;
    return this.settings.withTenant ? null : chosen.connection.manager;
  }

  private chosenManager({ manager }: CallOptions = {}): EntityManager | null {
    if (manager !== undefined) return manager;
    // Between transactions nestjs-cls gives the plain manager, which must not rule out a replica.
    const ambient = this.settings.currentManager?.();
    return ambient?.queryRunner ? ambient : null;
  }

  private get lockWaits(): LockWaits {
    return (this.waits ??= new LockWaits(poolOptions(this.settings.dataSource()).max));
  }

  private deadline({ signal }: CallOptions, slow = false): Deadline {
    const { timeoutMs, maintenanceTimeoutMs } = this.settings;
    return { signal, timeoutMs: slow ? maintenanceTimeoutMs : timeoutMs };
  }

  /** Gives `work` the caller's manager, or else the tenant's, or else the default one. */
  private async onTarget<T>(
    options: SessionOptions,
    work: (manager: EntityManager) => Promise<T>,
  ): Promise<T> {
    const { defaultManager } = this;
    const { withTenant } = this.settings;
    const { manager, scope } = await this.bind(options);
    options.signal?.throwIfAborted();
    if (manager || !withTenant) return work(manager ?? defaultManager);
    if (scope === undefined) {
      throw new MnemosyneException(
        'Unsupported',
        'with withTenant, this needs a scope or a manager',
      );
    }
    return runAsTenant(withTenant, scope, this.deadline(options), (given) => {
      if (this.settings.currentManager) this.locator.note(scope, given);
      return work(given);
    });
  }

  private callOn<P extends Parameters, R>(
    manager: EntityManager,
    routine: Routine<P, R>,
    args: Arguments<P>,
    options: SessionOptions,
    lockTimeoutMs?: () => number,
  ): Promise<R> {
    const { startedAt } = options;
    const { timeoutMs } = this.settings;
    return this.using(manager, options, (session) => {
      const call = (start?: CaptureStart) =>
        session.call(routine, args, { lockTimeoutMs: lockTimeoutMs?.(), start });
      // An erase needs READ COMMITTED, whatever the database's default is.
      if (routine.erases && !manager.queryRunner) return session.atomically(call);
      if (!routine.dated || startedAt === undefined) return call();
      return sendDated({ startedAt, timeoutMs }, call);
    });
  }

  private async requireTransactions(manager: EntityManager, options: CallOptions) {
    const choosing = managerForTransactions(manager);
    const chosen = await waitFor(choosing, this.deadline(options), 'database connection');
    if (chosen) return chosen;
    throw new MnemosyneException(
      'Validation',
      'manager: this call needs a transaction, so start one on the query runner',
    );
  }

  private async using<T>(manager: EntityManager, options: SessionOptions, work: Work<T>) {
    const session = await this.connect(manager, options);
    try {
      return await work(session);
    } finally {
      await session.close();
    }
  }

  private async connect(
    manager: EntityManager,
    options: SessionOptions,
    onClosed?: () => Promise<void>,
  ): Promise<Session> {
    const { expected, maintenanceTimeoutMs } = this.settings;
    const deadline = this.deadline(options);
    const joined = manager.queryRunner?.isTransactionActive ?? false;
    options.signal?.throwIfAborted();

    const borrowing = borrow(manager, options.replica && !options.manager);
    const [client, giveBack] = await waitFor(borrowing, deadline, 'database connection', () => {
      borrowing.then(([, giveBackUnused]) => giveBackUnused(false)).catch(() => undefined);
    });
    return new Session(client, {
      signal: deadline.signal,
      timeoutMs: deadline.timeoutMs,
      maintenanceTimeoutMs,
      expected,
      manager,
      joined,
      release: async (discard) => {
        giveBack(discard);
        await onClosed?.();
      },
    });
  }
}
