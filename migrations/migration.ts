import type { MigrationInterface } from 'typeorm';

/** The part of TypeORM's `QueryRunner` that migrations use. */
export interface SqlRunner {
  query(sql: string): Promise<unknown>;
}

/** What the first migration fixes for the database. */
export interface IndexSettings {
  dimensions: number;
  hnswM: number;
  hnswEfConstruction: number;
}

/** The migrator runs each one in a transaction, with pgvector's schema on the search path. */
export abstract class Migration implements MigrationInterface {
  abstract readonly name: string;

  constructor(protected readonly settings: IndexSettings) {}

  abstract up(runner: SqlRunner): Promise<void>;

  down(): Promise<never> {
    return Promise.reject(new Error(`${this.name} cannot be reverted; restore a backup instead`));
  }
}
