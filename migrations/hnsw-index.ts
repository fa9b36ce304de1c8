import type { IndexSettings } from './migration.js';

export const HNSW_INDEX = 'cue_sketches_hnsw';

export type HnswOptions = Pick<IndexSettings, 'hnswM' | 'hnswEfConstruction'>;

/** What follows the name in CREATE INDEX. A rebuild has no search path, so it names the schema. */
export function hnswIndexDefinition(options: HnswOptions, vectorSchema?: string): string {
  return `ON mnemosyne.cue_sketches
    USING hnsw (sketch ${vectorSchema ? `${vectorSchema}.` : ''}bit_hamming_ops)
    WITH (m = ${options.hnswM}, ef_construction = ${options.hnswEfConstruction})
    WHERE tier = 'indexed'`;
}
