import type { DataSource } from 'typeorm';
import { Embeddings } from '../memory/embeddings.js';
import { PortCaller } from '../memory/port-caller.js';
import { PortCapturePipeline } from '../memory/port-capture.pipeline.js';
import { ReasonletMemory } from '../memory/reasonlet.memory.js';
import { Recaller } from '../memory/recaller.js';
import { MnemosyneException } from '../model/result.js';
import { Database } from '../postgres/connection/database.js';
import { MnemosyneMigrator } from '../postgres/migrator/mnemosyne.migrator.js';
import { Parents } from '../postgres/playbook/parents.js';
import { PostgresReasonletExecutions } from '../postgres/postgres-reasonlet.executions.js';
import { PostgresReasonletStore } from '../postgres/postgres-reasonlet.store.js';
import { postgresRunStore } from '../postgres/postgres-run.store.js';
import { Indexer } from '../postgres/search/indexer.js';
import { Payloads } from '../postgres/shared/payloads.js';
import type { CapturePipeline } from '../store/capture-pipeline.js';
import type { ReasonletExecutions } from '../store/reasonlet.executions.js';
import type { ReasonletStore } from '../store/reasonlet.store.js';
import { runStoreOn } from '../store/run.store.js';
import type { RunStore } from '../store/run.store.js';
import { checkAtBoot } from './boot-check.js';
import type { MnemosyneSettings } from './settings.js';

function noDatabase(): never {
  throw new MnemosyneException('Unsupported', 'a custom store replaces the PostgreSQL services');
}

/** Wires the singletons. It opens no connection and needs no Nest container. */
export class MnemosyneServices {
  readonly store: ReasonletStore;
  readonly indexer: Indexer;
  readonly postgresStore: PostgresReasonletStore;
  readonly executions: ReasonletExecutions;
  readonly embeddings: Embeddings;
  readonly recaller: Recaller;
  readonly memory: ReasonletMemory;
  readonly migrator: MnemosyneMigrator;
  readonly pipeline: CapturePipeline;
  readonly runs: RunStore;
  private readonly parents: Parents;
  private readonly database: Database | undefined;

  constructor(settings: MnemosyneSettings, dataSource: () => DataSource) {
    const { dimensions, embedder, timeouts, requireReview, searchReplicas } = settings;
    const caller = new PortCaller(timeouts);
    const { unrelatedSimilarity } = settings.ranking;
    const embeddings = new Embeddings(embedder, dimensions, caller, unrelatedSimilarity);
    const pipeline = new PortCapturePipeline(settings, caller, embeddings);

    const database = new Database({
      dataSource: settings.store ? noDatabase : dataSource,
      currentManager: settings.currentManager,
      withTenant: settings.withTenant,
      scopes: settings.scopes,
      expected: { dimensions, model: embedder?.model },
      timeoutMs: timeouts.databaseMs,
      maintenanceTimeoutMs: timeouts.maintenanceMs,
    });
    const payloads = new Payloads(settings.payloadCodec);
    const indexer = new Indexer(database);
    this.parents = new Parents(settings.parentScope, { database, payloads, searchReplicas });
    const context = {
      database,
      indexer,
      parents: this.parents,
      payloads,
      pipeline,
      dimensions,
      requireReview,
      searchReplicas,
    };

    this.database = settings.store ? undefined : database;
    this.pipeline = pipeline;
    this.indexer = indexer;
    this.runs = settings.store ? runStoreOn(settings.store) : postgresRunStore(context);
    this.postgresStore = new PostgresReasonletStore(context);
    this.store = settings.store ?? this.postgresStore;
    this.executions = settings.executions ?? new PostgresReasonletExecutions(context);
    this.migrator = new MnemosyneMigrator(database, settings, {
      payloads,
      embedderTimeoutMs: timeouts.embedderMs,
      embeddingsOf: (next, length) => new Embeddings(next, length, caller, undefined),
    });
    this.embeddings = embeddings;
    this.recaller = new Recaller(this.store, settings, caller, embeddings);
    this.memory = new ReasonletMemory(this.store, pipeline, this.recaller, embeddings);
  }

  async onApplicationBootstrap(): Promise<void> {
    if (this.database) await checkAtBoot(this.database);
  }

  /** Nest calls this before TypeORM closes its pool. */
  onModuleDestroy(): Promise<void> {
    this.parents.stop();
    return this.indexer.stop();
  }
}
