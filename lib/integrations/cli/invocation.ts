import type { DataSource } from 'typeorm';
import { unwrap } from '../../model/result.js';
import type { MnemosyneOptions } from '../../module/mnemosyne.options.js';
import { MnemosyneServices } from '../../module/services.js';
import { checkOptions } from '../../module/settings.js';
import type { SchemaStatus } from '../../postgres/migrator/status.js';
import { connect } from './connect.js';
import { checkingInput, EXIT } from './failure.js';
import { Terminal } from './terminal.js';
import { loadUserModule } from './user-module.js';
import type { UserOptions } from './user-module.js';

export type IndexOptions = Partial<
  Pick<MnemosyneOptions, 'dimensions' | 'hnswM' | 'hnswEfConstruction'>
>;

/** Stands in until the database has told its own, or where it has none yet. */
const ANY_DIMENSIONS = 1;

/** What the commands share in one run of the program. Nothing is opened until it is needed. */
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

  async dataSource(): Promise<DataSource> {
    return (this.connected ??= await connect(process.env.DATABASE_URL));
  }

  async userOptions(): Promise<UserOptions> {
    const { module } = this.flags();
    return module === undefined ? {} : loadUserModule(module);
  }

  /** Services that know nothing of the database, and so ask nothing of its state. */
  async unfitted(index: IndexOptions = {}): Promise<MnemosyneServices> {
    const { payloadCodec, timeouts } = await this.userOptions();
    const options = { dimensions: ANY_DIMENSIONS, ...index, payloadCodec, timeouts };
    const settings = checkingInput(() => checkOptions(options));
    const dataSource = await this.dataSource();
    return new MnemosyneServices(settings, () => dataSource);
  }

  /** Services with the database's own dimensions and HNSW options, but for those in `wanted`. */
  async services(wanted: IndexOptions = {}): Promise<MnemosyneServices> {
    const built = await this.built();
    return this.unfitted({
      dimensions: wanted.dimensions ?? built.dimensions ?? ANY_DIMENSIONS,
      hnswM: wanted.hnswM ?? built.hnswM ?? undefined,
      hnswEfConstruction: wanted.hnswEfConstruction ?? built.hnswEfConstruction ?? undefined,
    });
  }

  /** What the database was built with. */
  async built(): Promise<Omit<SchemaStatus, 'ready' | 'problem'>> {
    return unwrap(await (await this.unfitted()).migrator.status(this.call));
  }

  async close(): Promise<void> {
    await this.connected?.destroy();
  }
}
