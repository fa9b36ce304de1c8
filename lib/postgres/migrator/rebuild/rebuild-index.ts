import * as z from 'zod';
import { HNSW_INDEX, hnswIndexDefinition } from '../../../../migrations/hnsw-index.js';
import type { HnswOptions } from '../../../../migrations/hnsw-index.js';
import { callback, integerIn } from '../../../model/fields.js';
import { HNSW_RULE, meetsHnswRule, RANGES } from '../../../model/limits.js';
import { MnemosyneException } from '../../../model/result.js';
import { requireCoordinator } from '../../citus/cluster.js';
import { pingRoutine } from '../../connection/ping.js';
import { sql } from '../../connection/routine.js';
import type { Session } from '../../connection/session.js';
import { largeScopesRoutine, promoteInScopeRoutine } from '../../search/tiers.js';
import { inspect, writeSettings } from '../inspect.js';
import type { Maintenance } from '../maintenance.js';
import { pause, retryConflicts } from '../retry.js';
import { isLeftover, readIndexState } from './index-state.js';
import type { IndexState } from './index-state.js';

export interface RebuildProgress {
  /** `waiting` is for another session's build to end. */
  phase: 'waiting' | 'building' | 'swapping' | 'cleaning';
  /** Blocks of the table that a build has read, of `total`. Both are 0 when not known. */
  done: number;
  total: number;
}

/** An option that is left out takes the value that this instance has. */
export interface RebuildInput extends Partial<HnswOptions> {
  onProgress?: (progress: RebuildProgress) => unknown;
}

export function rebuildInput(defaults: HnswOptions) {
  return z
    .strictObject({
      hnswM: integerIn(RANGES.hnswM).default(defaults.hnswM),
      hnswEfConstruction: integerIn(RANGES.hnswEfConstruction).default(defaults.hnswEfConstruction),
      onProgress: callback<RebuildInput['onProgress']>().optional(),
    })
    .refine(meetsHnswRule, { path: ['hnswEfConstruction'], error: `must be ${HNSW_RULE}` });
}

const CONTESTED = 'another session keeps changing the index: run the rebuild again when it is done';

/**
 * Builds the new index beside the old, and swaps their names. It takes no advisory lock, which a
 * pooler would leak and a concurrent build would deadlock with. Instead the new index's name holds
 * its options, and the swap checks it under a lock that builds and drops respect.
 */
export class IndexRebuild {
  private readonly candidate: string;

  constructor(
    private readonly maintenance: Maintenance,
    private readonly options: HnswOptions,
    private readonly onProgress: RebuildInput['onProgress'],
  ) {
    this.candidate = `${HNSW_INDEX}_next_${options.hnswM}_${options.hnswEfConstruction}`;
  }

  async run(): Promise<HnswOptions> {
    const { maintenance } = this;
    await maintenance.call(pingRoutine, {});
    requireCoordinator((await maintenance.transaction(inspect)).citus);
    await retryConflicts(CONTESTED, maintenance.signal, async () => {
      const state = await this.dropLeftovers();
      await this.promoteDeferredCues();
      if (!this.isBuilt(state)) await this.build();
      await this.reportProgress('swapping');
      await maintenance.transaction((session) => this.swap(session));
    });
    await this.reportProgress('cleaning');
    await retryConflicts(CONTESTED, maintenance.signal, () => this.dropLeftovers(/_old_/));
    return this.options;
  }

  private isBuilt({ indexes }: IndexState): boolean {
    return indexes.some(({ name, valid }) => name === this.candidate && valid);
  }

  /** The server goes on with the build of a process that was killed, and its result can be used. */
  private async afterOtherBuilds(): Promise<IndexState> {
    for (;;) {
      const state = await this.maintenance.transaction(readIndexState);
      if (!state.mayBuild) {
        throw new MnemosyneException('Validation', 'rebuilding needs the role that migrated');
      }
      if (!state.build) return state;
      await this.reportProgress('waiting', state);
      await pause(this.maintenance.signal);
    }
  }

  private async dropLeftovers(only = /./): Promise<IndexState> {
    const state = await this.afterOtherBuilds();
    for (const { name, valid } of state.indexes.filter(isLeftover)) {
      if (!only.test(name) || (name === this.candidate && valid)) continue;
      await this.maintenance.outsideTransaction(
        sql`DROP INDEX CONCURRENTLY IF EXISTS mnemosyne.${name}`,
      );
    }
    return state;
  }

  /** The index is partial, so what loads left out of it has to be marked before the build. */
  private async promoteDeferredCues(): Promise<void> {
    for (const scope of await this.maintenance.call(largeScopesRoutine, {})) {
      while (await this.maintenance.call(promoteInScopeRoutine, { scope })) {
        await this.reportProgress('building');
      }
    }
  }

  private async build(): Promise<void> {
    const { pgvector } = await this.maintenance.transaction(inspect);
    const definition = hnswIndexDefinition(this.options, pgvector.schema!);
    await this.reportProgress('building');
    const built = new AbortController();
    // Progress needs a second connection, and the build goes on without it.
    const watching = this.watch(this.maintenance.withSignal(built.signal)).catch(() => undefined);
    try {
      await this.maintenance.outsideTransaction(
        sql`CREATE INDEX CONCURRENTLY IF NOT EXISTS ${this.candidate} ${definition}`,
      );
    } finally {
      built.abort();
      await watching;
    }
  }

  private async watch(watcher: Maintenance): Promise<void> {
    while (this.onProgress) {
      await pause(watcher.signal);
      await this.reportProgress('building', await watcher.transaction(readIndexState));
    }
  }

  /** Neither this lock nor those of the renames holds up a read or a write. */
  private async swap(session: Session): Promise<void> {
    await session.query(sql`LOCK TABLE mnemosyne.cue_sketches IN SHARE UPDATE EXCLUSIVE MODE`);
    const state = await readIndexState(session);
    if (!this.isBuilt(state)) throw new MnemosyneException('Conflict', CONTESTED);

    const rename = (from: string, to: string) =>
      session.query(sql`ALTER INDEX mnemosyne.${from} RENAME TO ${to}`);
    const old = state.indexes.find(({ name }) => name === HNSW_INDEX);
    if (old) await rename(HNSW_INDEX, `${HNSW_INDEX}_old_${old.oid}`);
    await rename(this.candidate, HNSW_INDEX);
    const { hnswM, hnswEfConstruction } = this.options;
    await writeSettings(session, { hnsw_m: hnswM, hnsw_ef_construction: hnswEfConstruction });
  }

  private async reportProgress(phase: RebuildProgress['phase'], state?: IndexState): Promise<void> {
    const { done, total } = state?.build ?? {};
    await this.onProgress?.({ phase, done: done ?? 0, total: total ?? 0 });
  }
}
