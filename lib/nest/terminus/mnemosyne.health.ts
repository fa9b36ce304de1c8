import { Inject, Injectable } from '@nestjs/common';
import { HealthIndicatorService } from '@nestjs/terminus';
import type { HealthIndicatorResult } from '@nestjs/terminus';
import type { EntityManager } from 'typeorm';
import { unwrap } from '../../model/result.js';
import { MnemosyneMigrator } from '../../postgres/migrator/mnemosyne.migrator.js';
import { waitFor } from '../../store/deadline.js';

/** A readiness check for `@nestjs/terminus`. It calls no model and writes nothing. */
@Injectable()
export class MnemosyneHealthIndicator {
  constructor(
    @Inject(MnemosyneMigrator) private readonly migrator: MnemosyneMigrator,
    @Inject(HealthIndicatorService) private readonly indicators: HealthIndicatorService,
  ) {}

  /**
   * Up when the database answers within `timeout` ms, with the schema and model of this instance.
   * That is the module's database, unless `manager` names a tenant's.
   */
  async pingCheck<Key extends string>(
    key: Key,
    { timeout = 1_000, manager }: { timeout?: number; manager?: EntityManager } = {},
  ): Promise<HealthIndicatorResult<Key>> {
    const indicator = this.indicators.check(key);
    const query = new AbortController();
    try {
      const asked = this.migrator.status({ signal: query.signal, manager });
      const deadline = { signal: undefined, timeoutMs: timeout };
      const { problem, schemaVersion } = unwrap(
        await waitFor(asked, deadline, 'answer from the database', (why) => query.abort(why)),
      );
      return problem === null
        ? indicator.up({ schemaVersion })
        : indicator.down({ message: problem, schemaVersion });
    } catch (error) {
      // Terminus answers a thrown error with 500, where a probe expects 503.
      return indicator.down({ message: (error as Error).message });
    }
  }
}
