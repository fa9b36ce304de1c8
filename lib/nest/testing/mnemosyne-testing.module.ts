import { Module } from '@nestjs/common';
import type { DynamicModule } from '@nestjs/common';
import type { DataSource } from 'typeorm';
import { createEmbeddedDataSource } from '../../embedded/index.js';
import { unwrap } from '../../model/result.js';
import { MnemosyneModule } from '../../module/mnemosyne.module.js';
import type { MnemosyneOptions } from '../../module/mnemosyne.options.js';
import { checkOptions } from '../../module/settings.js';
import { MnemosyneMigrator } from '../../postgres/migrator/mnemosyne.migrator.js';
import { MnemosyneTesting, TEST_DATA_SOURCE } from './mnemosyne.testing.js';
import { TEST_DIMENSIONS, testEmbedder } from './test.embedder.js';

export type MnemosyneTestingOptions = Partial<
  Omit<MnemosyneOptions, 'dataSource' | 'store' | 'executions'>
>;

@Module({
  providers: [{ provide: TEST_DATA_SOURCE, useFactory: () => createEmbeddedDataSource() }],
  exports: [TEST_DATA_SOURCE],
})
class TestDatabaseModule {}

/** Stands in for `MnemosyneModule`: global, in memory, and migrated by the time it is compiled. */
@Module({})
export class MnemosyneTestingModule {
  static forRoot(overrides: MnemosyneTestingOptions = {}): DynamicModule {
    const { dimensions } = checkOptions({ dimensions: TEST_DIMENSIONS, ...overrides });
    const options = { embedder: testEmbedder(dimensions), ...overrides, dimensions };
    const mnemosyne = MnemosyneModule.forRootAsync({
      imports: [TestDatabaseModule],
      inject: [TEST_DATA_SOURCE],
      useFactory: (dataSource: DataSource) => ({ ...options, dataSource }),
    });
    const migration = {
      provide: Symbol('MnemosyneTestMigration'),
      inject: [MnemosyneMigrator],
      useFactory: async (migrator: MnemosyneMigrator) => unwrap(await migrator.migrate()),
    };
    return {
      module: MnemosyneTestingModule,
      global: true,
      imports: [TestDatabaseModule, mnemosyne],
      providers: [migration, MnemosyneTesting],
      exports: [MnemosyneModule, MnemosyneTesting],
    };
  }
}
