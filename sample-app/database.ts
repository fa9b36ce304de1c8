import type { DynamicModule } from '@nestjs/common';
import { TypeOrmModule } from '@nestjs/typeorm';
import { createEmbeddedDataSource } from 'nestjs-mnemosyne/embedded';

export interface DatabaseLocation {
  /** A PostgreSQL server with pgvector. */
  url: string | undefined;
  /** Where the embedded database keeps its files, when there is no `url`. */
  directory: string;
}

export function databaseModule({ url, directory }: DatabaseLocation): DynamicModule {
  return TypeOrmModule.forRootAsync({
    useFactory: () => ({ type: 'postgres', url, retryAttempts: 0 }),
    dataSourceFactory: url ? undefined : () => createEmbeddedDataSource({ directory }),
  });
}
