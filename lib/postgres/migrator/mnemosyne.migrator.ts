import type { EntityManager } from 'typeorm';
import * as z from 'zod';
import type { HnswOptions } from '../../../migrations/hnsw-index.js';
import { SCHEMA_VERSION } from '../../../migrations/index.js';
import type { IndexSettings } from '../../../migrations/migration.js';
import { check, identifier } from '../../model/fields.js';
import { attempt, MnemosyneException } from '../../model/result.js';
import type { Result } from '../../model/result.js';
import type { CallOptions } from '../../store/call-options.js';
import { perform } from '../../store/perform.js';
import type { Database } from '../connection/database.js';
import type { Session } from '../connection/session.js';
import { readyRoutine } from '../shared/compatibility.js';
import { diagnose } from './diagnose/diagnose.js';
import type { Finding } from './diagnose/finding.js';
import { distribute } from './distribute.js';
import type { DistributionReport } from './distribute.js';
import { listDrift, recount } from './drift.js';
import type { DriftedCounters } from './drift.js';
import { inMaintenance, inspect } from './inspect.js';
import { Maintenance } from './maintenance.js';
import { migrate } from './migrate.js';
import type { MigrationReport } from './migrate.js';
import { IndexRebuild, rebuildInput } from './rebuild/rebuild-index.js';
import type { RebuildInput } from './rebuild/rebuild-index.js';
import { reembedInput } from './reembed/reembed.types.js';
import type { ReembedInput, ReembedReport, ReembedTools } from './reembed/reembed.types.js';
import { Reembedding } from './reembed/reembedding.js';
import { toStatus } from './status.js';
import type { SchemaStatus } from './status.js';

const migrateInput = z.strictObject({
  to: z.int().min(1).max(SCHEMA_VERSION).default(SCHEMA_VERSION),
});

/** The limit is that of Citus. */
const distributeInput = z.strictObject({ shards: z.int().min(1).max(64_000).optional() });

const diagnoseInput = z.strictObject({ role: identifier.optional() });

/** With `withTenant` these would pass over other databases unnoticed, so they must be told which. */
const OVER_ALL_SCOPES = ['reembed', 'listDrift', 'recount'];

/**
 * Creates and changes the `mnemosyne` schema. Nothing else does, and no lifecycle hook calls it.
 * Each call works on one database: that of its `manager`, or else the module's.
 */
export class MnemosyneMigrator {
  constructor(
    private readonly database: Database,
    private readonly settings: IndexSettings,
    private readonly tools: ReembedTools,
  ) {}

  /** Runs the pending migrations, each in a transaction. Any number of processes may race. */
  migrate(input: { to?: number } = {}, options?: CallOptions): Promise<Result<MigrationReport>> {
    return this.run('migrate', options, (session) =>
      migrate(session, this.settings, check(migrateInput, input).to),
    );
  }

  /** Spreads the tables by scope over the workers of a Citus cluster. Calls wait while it works. */
  distribute(
    input: { shards?: number } = {},
    options?: CallOptions,
  ): Promise<Result<DistributionReport>> {
    return this.run('distribute', options, (session) =>
      distribute(session, check(distributeInput, input).shards),
    );
  }

  status(options?: CallOptions): Promise<Result<SchemaStatus>> {
    return this.run('status', options, async (session) => {
      const inspection = await inMaintenance(session, () => inspect(session));
      const ping = await attempt(() => session.call(readyRoutine, {}));
      return toStatus(inspection, this.settings, ping.ok ? null : ping.error.message);
    });
  }

  /** The counter rows that count fewer successes or failures than their stored runs show. */
  listDrift(options?: CallOptions): Promise<Result<DriftedCounters[]>> {
    return this.run('listDrift', options, listDrift);
  }

  /** Mends the rows that `listDrift` gives, and says how many. Runs wait while it works. */
  recount(options?: CallOptions): Promise<Result<number>> {
    return this.run('recount', options, recount);
  }

  /** Checks the server, privileges, schema and data, and says how to fix each problem. */
  diagnose(input: { role?: string } = {}, options?: CallOptions): Promise<Result<Finding[]>> {
    return this.runInSteps('diagnose', options, (maintenance) =>
      diagnose(maintenance, check(diagnoseInput, input).role),
    );
  }

  /** Moves the database to another model while the old one serves. A rerun carries on. */
  reembed(input: ReembedInput, options?: CallOptions): Promise<Result<ReembedReport>> {
    return this.runInSteps('reembed', options, (maintenance) =>
      new Reembedding(maintenance, this.tools, check(reembedInput, input)).run(),
    );
  }

  /** Builds the HNSW index anew, without blocking reads or writes, and records its options. */
  rebuildIndex(input: RebuildInput = {}, options?: CallOptions): Promise<Result<HnswOptions>> {
    return this.runInSteps('rebuildIndex', options, (maintenance) => {
      const { onProgress, ...hnsw } = check(rebuildInput(this.settings), input);
      return new IndexRebuild(maintenance, hnsw, onProgress).run();
    });
  }

  private runInSteps<T>(
    name: string,
    options: CallOptions | undefined,
    work: (maintenance: Maintenance) => Promise<T>,
  ): Promise<Result<T>> {
    return perform(`migrator.${name}`, options, () => {
      const manager = this.managerFor(name, options);
      if (!manager.queryRunner)
        return work(new Maintenance(this.database, manager, options?.signal));
      throw new MnemosyneException(
        'Validation',
        `manager: ${name} takes many transactions, so it needs the manager of a DataSource`,
      );
    });
  }

  private run<T>(
    name: string,
    options: CallOptions | undefined,
    work: (session: Session) => Promise<T>,
  ): Promise<Result<T>> {
    return perform(`migrator.${name}`, options, () =>
      this.database.withSession({ ...options, manager: this.managerFor(name, options) }, work),
    );
  }

  /** Never the ambient one: schema work must not join a request's transaction by accident. */
  private managerFor(name: string, options: CallOptions | undefined): EntityManager {
    if (options?.manager) return options.manager;
    if (OVER_ALL_SCOPES.includes(name) && this.database.routesByTenant({ manager: null })) {
      throw new MnemosyneException(
        'Unsupported',
        `with withTenant, ${name} needs a manager: call it for each database, as its owner`,
      );
    }
    return this.database.defaultManager;
  }
}
