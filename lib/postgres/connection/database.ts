import type pg from 'pg';
import type { DataSource, EntityManager } from 'typeorm';
import type { CallOptions } from '../../store/call-options.js';
import { waitFor } from '../../store/deadline.js';
import { translateError } from './errors.js';
import type { Arguments, Expectations, Parameters, Routine } from './routine.js';
import { Session } from './session.js';

export interface DatabaseSettings {
  /** Called for each use, because Nest may build the host's `DataSource` after our providers. */
  dataSource: () => DataSource;
  currentManager?: () => EntityManager | null | undefined;
  expected: Expectations;
  timeoutMs: number;
  maintenanceTimeoutMs: number;
}

export interface SessionOptions extends CallOptions {
  /** A replica will do, if the `DataSource` has one and no manager is in play. */
  replica?: boolean;
}

type Borrowed = [client: pg.PoolClient, giveBack: (discard: boolean) => void];

/** Decides which connection a call runs on. Operations know nothing of it. */
export class Database {
  constructor(private readonly settings: DatabaseSettings) {}

  call<P extends Parameters>(
    routine: Routine<P>,
    args: Arguments<P>,
    options?: SessionOptions,
  ): Promise<unknown> {
    return this.withSession(options, (session) => session.call(routine, args));
  }

  async withSession<T>(
    options: SessionOptions | undefined,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    const session = await this.open(options);
    try {
      return await work(session);
    } finally {
      await session.close();
    }
  }

  /** The caller must close the session. */
  async open(options: SessionOptions = {}): Promise<Session> {
    const { expected, timeoutMs, maintenanceTimeoutMs } = this.settings;
    const dataSource = this.settings.dataSource();
    const manager = this.managerFor(options);
    const deadline = { signal: options.signal, timeoutMs };
    options.signal?.throwIfAborted();

    const borrowing = borrow(dataSource, manager, options.replica);
    const [client, giveBack] = await waitFor(borrowing, deadline, 'database connection', () => {
      borrowing.then(([, giveBackUnused]) => giveBackUnused(false)).catch(() => undefined);
    });
    const joined = manager?.queryRunner?.isTransactionActive ?? false;
    const stream = (dataSource.options.extra as pg.ClientConfig | undefined)?.stream;
    return new Session(client, {
      ...deadline,
      maintenanceTimeoutMs,
      expected,
      joined,
      stream,
      giveBack,
    });
  }

  managerFor({ manager }: CallOptions = {}): EntityManager | null {
    const chosen = manager === undefined ? this.settings.currentManager?.() : manager;
    if (chosen?.queryRunner?.isReleased) {
      throw new Error("The manager's transaction has ended and its connection was released");
    }
    return chosen ?? null;
  }
}

async function borrow(
  { driver }: DataSource,
  manager: EntityManager | null,
  replica = false,
): Promise<Borrowed> {
  try {
    if (manager?.queryRunner) {
      return [(await manager.queryRunner.connect()) as pg.PoolClient, () => undefined];
    }
    const pooled =
      replica && !manager ? driver.obtainSlaveConnection() : driver.obtainMasterConnection();
    return (await pooled) as Borrowed;
  } catch (error) {
    throw translateError(error);
  }
}
