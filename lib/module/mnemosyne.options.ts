import type { ConfigurableModuleAsyncOptions, InjectionToken } from '@nestjs/common';
import type { DataSource, EntityManager } from 'typeorm';
import type { Ports, PortTimeouts } from '../memory/ports.js';
import type { Scopes, WithTenant } from '../postgres/connection/tenants.js';
import type { ParentScope } from '../postgres/playbook/parents.js';
import type { RankingOptions } from '../recall/ranking.options.js';
import type { PayloadCodec } from '../store/payload-codec.js';
import type { ReasonletExecutions } from '../store/reasonlet.executions.js';
import type { ReasonletStore } from '../store/reasonlet.store.js';

/** A number, or a string of digits as environment variables give it. */
type Numeric = number | string;

export interface Timeouts extends PortTimeouts {
  /** For a pool connection, and then for a query. */
  databaseMs: number;
  /** For an erase, and for one batch of a prune, export or import. */
  maintenanceMs: number;
}

export interface MnemosyneOptions extends Ports {
  /** The length of the embeddings, 1 to 4,000. The first migration fixes it. */
  dimensions: Numeric;
  /** Links per node of the HNSW index, 2 to 100. Default 16. */
  hnswM?: Numeric;
  /** Candidates per HNSW insert: 4 to 1,000, and at least twice `hnswM`. Default 64. */
  hnswEfConstruction?: Numeric;
  /** A `DataSource` or its injection token. Default: the app's default `DataSource`. */
  dataSource?: DataSource | InjectionToken;
  /** Gives the ambient `EntityManager`, so that calls join the transaction in progress. */
  currentManager?: () => EntityManager | null | undefined;
  /**
   * Chooses the connection by scope, for each call that is given no `manager`. It is never open
   * while a model works. Beside `currentManager` it also runs to learn the scope's database, which
   * may take a second connection.
   */
  withTenant?: WithTenant;
  /** Goes with `withTenant`. Lists the scopes for work that spans them all, such as a prune. */
  scopes?: Scopes;
  /**
   * Names the scope whose definitions, people's lessons and rules a scope is given too, in
   * `recall`, `advise`, agents, MCP and the console. It is called for each turn. The store's lists,
   * `search` and exports hold only the scope's own rows.
   */
  parentScope?: ParentScope;
  /**
   * Sends `search` and `recall` to the `DataSource`'s replicas, unless they have a manager.
   * Replicas may lag, and while one is down its share of the calls is `Unavailable`.
   */
  searchReplicas?: boolean;
  /** Holds new Reasonlets, versions, error lessons and learned rules until they are approved. */
  requireReview?: boolean;
  ranking?: RankingOptions;
  payloadCodec?: PayloadCodec;
  timeouts?: Partial<Record<keyof Timeouts, Numeric>>;
  /** Replaces the PostgreSQL store. */
  store?: ReasonletStore;
  /** Goes with `store`. Without it, that store's executions answer `Unsupported`. */
  executions?: ReasonletExecutions;
}

interface Registration {
  /** Makes the services injectable in every module. Default false. */
  isGlobal?: boolean;
}

export interface MnemosyneRootOptions extends MnemosyneOptions, Registration {}

export interface MnemosyneAsyncOptions
  extends
    Registration,
    Omit<ConfigurableModuleAsyncOptions<MnemosyneOptions>, 'provideInjectionTokensFrom'> {}
