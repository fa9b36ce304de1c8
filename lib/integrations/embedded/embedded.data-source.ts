import { resolve } from 'node:path';
import { DataSource } from 'typeorm';
import type { DataSourceOptions } from 'typeorm';
import * as z from 'zod';
import { check } from '../../model/fields.js';
import { EmbeddedSocket } from './embedded.socket.js';
import { Engine } from './engine.js';

type PostgresOptions = Extract<DataSourceOptions, { type: 'postgres' }>;

export interface EmbeddedOptions {
  /** Where the data is kept; created if missing. Without it, the data lives in memory. */
  directory?: string;
  /** For the host's own tables: `entities`, `synchronize`, `logging` and so on. */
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
  url: undefined,
  replication: undefined,
  host: 'embedded.invalid',
  username: 'postgres',
  database: 'postgres',
  ssl: false,
  poolSize: 1,
} as const;

/** Runs the engine for as long as it is initialised. */
class EmbeddedDataSource extends DataSource {
  private engine: Engine | undefined;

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
      return await super.initialize();
    } catch (error) {
      await this.stopEngine();
      throw error;
    }
  }

  override async destroy(): Promise<void> {
    await super.destroy();
    await this.stopEngine();
  }

  private async stopEngine(): Promise<void> {
    const { engine } = this;
    this.engine = undefined;
    await engine?.stop();
  }
}

/**
 * Gives an initialised `DataSource` on PostgreSQL with pgvector inside this process, with one
 * connection. `destroy()` shuts the database down and frees its directory.
 */
export async function createEmbeddedDataSource(options: EmbeddedOptions = {}): Promise<DataSource> {
  const { directory, typeorm } = check(embeddedOptions, options);
  return new EmbeddedDataSource(directory && resolve(directory), typeorm).initialize();
}
