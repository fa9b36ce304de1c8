import type { DataSource } from 'typeorm';
import type { UserOptions } from '../logs/agent-core.js';
import { asInputError, unwrap } from '../model/result.js';
import type { MnemosyneOptions } from '../module/mnemosyne.options.js';
import { MnemosyneServices } from '../module/services.js';
import { checkOptions } from '../module/settings.js';
import type { SchemaStatus } from '../postgres/migrator/status.js';
import { connect } from './connect.js';
import { EXIT, exitCodeOf, toFailure } from './failure.js';
import { Terminal } from './terminal.js';
import { loadUserModule } from './user-module.js';

export type IndexOptions = Partial<
  Pick<MnemosyneOptions, 'dimensions' | 'hnswM' | 'hnswEfConstruction' | 'embedder'>
>;

/** For calls that use no vector, and for a database that has no dimensions yet. */
const PLACEHOLDER_DIMENSIONS = 1;

/** The state that the commands share in one run of the CLI. Nothing is opened until it is needed. */
export class Invocation {
  readonly terminal: Terminal;
  /** The options of every service call. */
  readonly call: { signal: AbortSignal };
  exitCode: number = EXIT.done;
  private connected: DataSource | undefined;

  constructor(
    private readonly flags: () => { json?: boolean; module?: string },
    signal: AbortSignal,
  ) {
    this.terminal = new Terminal(flags, signal);
    this.call = { signal };
  }

  /** Gives the result of work that went on past some bad input, which `error` names. */
  conclude(value: unknown, lines: string[], error: Error | undefined): void {
    const failure = error && toFailure(error, this.call.signal);
    this.terminal.result(value, lines, failure);
    if (failure) this.exitCode = exitCodeOf(failure);
  }

  async dataSource(): Promise<DataSource> {
    return (this.connected ??= await connect(process.env.DATABASE_URL));
  }

  async userOptions(): Promise<UserOptions> {
    const { module } = this.flags();
    return module === undefined ? {} : loadUserModule(module);
  }

  /** Services with exactly these index options. It reads nothing, so it works on a broken schema. */
  async servicesWith(index: IndexOptions): Promise<MnemosyneServices> {
    const { payloadCodec, timeouts } = await this.userOptions();
    const options = { dimensions: PLACEHOLDER_DIMENSIONS, ...index, payloadCodec, timeouts };
    const settings = asInputError(() => checkOptions(options));
    const dataSource = await this.dataSource();
    return new MnemosyneServices(settings, () => dataSource);
  }

  /** Services with the index options in `wanted`, and the database's own for the rest. */
  async services(wanted: IndexOptions = {}): Promise<MnemosyneServices> {
    const built = await this.schemaStatus();
    return this.servicesWith({
      embedder: wanted.embedder,
      dimensions: wanted.dimensions ?? built.dimensions ?? PLACEHOLDER_DIMENSIONS,
      hnswM: wanted.hnswM ?? built.hnswM ?? undefined,
      hnswEfConstruction: wanted.hnswEfConstruction ?? built.hnswEfConstruction ?? undefined,
    });
  }

  /** Without readiness, which would be judged against the placeholder dimensions. */
  async schemaStatus(): Promise<Omit<SchemaStatus, 'ready' | 'problem'>> {
    return unwrap(await (await this.servicesWith({})).migrator.status(this.call));
  }

  async close(): Promise<void> {
    await this.connected?.destroy();
  }
}
