import pg from 'pg';
import pgvector from 'pgvector';
import { inChunks } from './contender.js';
import { vectorStore } from './vector-store.js';

/** What one would write by hand: one `SELECT` on one table. */
export function plainQuery(dimensions: number) {
  return vectorStore({ name: 'Plain query', role: 'floor' }, 'key', (config) => {
    const pool = new pg.Pool(config);
    return {
      pool,
      createTable: (table) =>
        pool.query(
          `CREATE TABLE ${table} (intent text, payload json, embedding vector(${dimensions}))`,
        ),
      async add(table, items) {
        for (const chunk of inChunks(items, 500)) {
          await pool.query(
            `INSERT INTO ${table} SELECT * FROM unnest($1::text[], $2::json[], $3::vector[])`,
            [
              chunk.map(({ row }) => row.intent),
              chunk.map(({ metadata }) => metadata),
              chunk.map(({ row }) => pgvector.toSql(row.vector)),
            ],
          );
        }
      },
      createIndexes: (table) =>
        pool.query(`
          CREATE INDEX ON ${table} USING hnsw (embedding vector_ip_ops);
          CREATE INDEX ON ${table} (intent)`),
      async nearest(table, { vector, intent }, { limit }) {
        const { rows } = await pool.query(
          `SELECT payload, embedding <#> $1 AS distance FROM ${table}
           WHERE $2::text IS NULL OR intent = $2 ORDER BY distance LIMIT ${limit}`,
          [pgvector.toSql(vector), intent],
        );
        return rows.map(({ payload }) => payload.name);
      },
    };
  });
}
