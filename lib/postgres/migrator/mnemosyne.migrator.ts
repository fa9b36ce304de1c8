import * as z from 'zod';
import { SCHEMA_VERSION } from '../../../migrations/index.js';
import type { IndexSettings } from '../../../migrations/migration.js';
import { check } from '../../model/fields.js';
import { attempt } from '../../model/result.js';
import type { Result } from '../../model/result.js';
import type { CallOptions } from '../../store/call-options.js';
import { perform } from '../../store/perform.js';
import type { Database } from '../connection/database.js';
import type { Session } from '../connection/session.js';
import { pingRoutine } from '../shared/compatibility.js';
import { listDrift, recount } from './drift.js';
import type { DriftedCounters } from './drift.js';
import { inMaintenance, inspect } from './inspect.js';
import { migrate } from './migrate.js';
import type { MigrationReport } from './migrate.js';
import { toStatus } from './status.js';
import type { SchemaStatus } from './status.js';

const migrateInput = z.strictObject({
  to: z.int().min(1).max(SCHEMA_VERSION).default(SCHEMA_VERSION),
});

/** Creates and changes the `mnemosyne` schema. Nothing else does, and no lifecycle hook calls it. */
export class MnemosyneMigrator {
  constructor(
    private readonly database: Database,
    private readonly settings: IndexSettings,
  ) {}

  /** Runs the pending migrations, each in a transaction. Any number of processes may race. */
  migrate(input: { to?: number } = {}, options?: CallOptions): Promise<Result<MigrationReport>> {
    return this.run('migrate', options, (session) =>
      migrate(session, this.settings, check(migrateInput, input).to),
    );
  }

  status(options?: CallOptions): Promise<Result<SchemaStatus>> {
    return this.run('status', options, async (session) => {
      const inspection = await inMaintenance(session, () => inspect(session));
      const ping = await attempt(() => session.call(pingRoutine, {}));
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

  private run<T>(
    name: string,
    options: CallOptions | undefined,
    work: (session: Session) => Promise<T>,
  ): Promise<Result<T>> {
    // Schema work never joins the request's transaction by accident.
    const explicit = { ...options, manager: options?.manager ?? null };
    return perform(`migrator.${name}`, options, () => this.database.withSession(explicit, work));
  }
}
