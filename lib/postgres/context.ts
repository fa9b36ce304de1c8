import type { CapturePipeline } from '../store/capture-pipeline.js';
import type { Database } from './connection/database.js';
import type { Parents } from './playbook/parents.js';
import type { Indexer } from './search/indexer.js';
import type { Payloads } from './shared/payloads.js';

/** What every operation is given. */
export interface Context {
  database: Database;
  indexer: Indexer;
  parents: Parents;
  payloads: Payloads;
  /** Executions bring text, where the store is given embeddings. */
  pipeline: CapturePipeline;
  dimensions: number;
  requireReview: boolean;
  searchReplicas: boolean;
}
