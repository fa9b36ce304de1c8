import { resolve } from 'node:path';
import { Logger } from '@nestjs/common';
import type { ClientBase } from 'pg';
import { DataSource } from 'typeorm';
import type { DataSourceOptions } from 'typeorm';
import * as z from 'zod';
import { check } from '../model/fields.js';
import { PLAIN_PG } from '../postgres/connection/borrow.js';
import { vacuumAndCheckpoint } from '../postgres/upkeep.js';
import { EmbeddedSocket } from './embedded.socket.js';
import { Engine } from './engine.js';

type PostgresOptions = Extract<DataSourceOptions, { type: 'postgres' }>;

export interface EmbeddedOptions {
  /**
   * Where the data is kept; created if missing. Without it, the data lives in memory. Each commit
   * is flushed, unless you run `ALTER SYSTEM SET fsync = off`. The lock, on `pgdata.lock`, comes
   * prebuilt for macOS, Windows and Linux with glibc.
   */
  directory?: string;
  /**
   * For the host's own tables: `entities`, `synchronize`, `logging` and so on. The address,
   * `poolSize` and `extra` are ignored.
   */
  typeorm?: Partial<DataSourceOptions>;
}

// Strict, because a misspelt `directory` would quietly keep the data in memory.
const embeddedOptions = z.strictObject({
  directory: z.string().regex(/\S/, 'must not be blank').optional(),
  typeorm: z.looseObject({}).optional(),
});

/** Every field is set, so that no `PG*` variable or host option can point `pg` at a server. */
const CONNECTION = {
  type: 'postgres',
  driver: PLAIN_PG,
  url: undefined,
  replication: undefined,
  host: 'embedded.invalid',
  username: 'postgres',
  database: 'postgres',
  ssl: false,
  poolSize: 1,
} as const;

/** As often as a server's autovacuum looks for work. */
const UPKEEP_EVERY_MS = 60_000;

/** Runs the engine for as long as it is initialised. */
class EmbeddedDataSource extends DataSource {
  private engine: Engine | undefined;
  private upkeepTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly directory: string | undefined,
    options: Partial<PostgresOptions> = {},
  ) {
    super({ ...options, ...CONNECTION });
  }

  override async initialize(): Promise<this> {
    // TypeORM refuses a second call.
    if (this.engine) return super.initialize();
    const engine = (this.engine = await Engine.start(this.directory));
    this.setOptions({ extra: { stream: () => new EmbeddedSocket(engine), idleTimeoutMillis: 0 } });
    try {
      await super.initialize();
    } catch (error) {
      await this.stopEngine();
      throw error;
    }
    // Also at the start, because a command-line tool may never run for a minute.
    await this.upkeep();
    this.upkeepTimer = setInterval(() => void this.upkeep(), UPKEEP_EVERY_MS).unref();
    return this;
  }

  override async destroy(): Promise<void> {
    clearInterval(this.upkeepTimer);
    await super.destroy();
    await this.stopEngine();
  }

  /** Takes the one connection from the pool, so it never runs inside the host's transaction. */
  private async upkeep(): Promise<void> {
    const runner = this.createQueryRunner();
    try {
      await vacuumAndCheckpoint((await runner.connect()) as ClientBase);
    } catch (error) {
      new Logger('MnemosyneEmbedded').warn(`Could not vacuum: ${(error as Error).message}`);
    } finally {
      await runner.release();
    }
  }

  private async stopEngine(): Promise<void> {
    const { engine } = this;
    this.engine = undefined;
    await engine?.stop();
  }
}

/**
 * Gives an initialised `DataSource` on PostgreSQL with pgvector inside this process, with one
 * connection. A signal or a time-out takes effect only between queries. It vacuums as needed once a
 * minute. `destroy()` shuts the database down and frees its directory.
 */
export async function createEmbeddedDataSource(options: EmbeddedOptions = {}): Promise<DataSource> {
  const { directory, typeorm } = check(embeddedOptions, options);
  return new EmbeddedDataSource(directory && resolve(directory), typeorm).initialize();
}
