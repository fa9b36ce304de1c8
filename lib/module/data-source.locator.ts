import { Inject, Injectable } from '@nestjs/common';
import type { OnModuleInit } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { DataSource } from 'typeorm';
import { isPostgres, MnemosyneSettings } from './settings.js';

/** Finds the host's `DataSource` late, since with `forRootAsync` its token is not known earlier. */
@Injectable()
export class DataSourceLocator implements OnModuleInit {
  private found: DataSource | undefined;

  constructor(
    @Inject(MnemosyneSettings) private readonly settings: MnemosyneSettings,
    @Inject(ModuleRef) private readonly moduleRef: ModuleRef,
  ) {}

  /** A wrong token should stop the boot, and not the first request. */
  onModuleInit(): void {
    if (!this.settings.store) this.locate();
  }

  locate(): DataSource {
    return (this.found ??= this.lookUp());
  }

  private lookUp(): DataSource {
    const { dataSource = DataSource } = this.settings;
    if (typeof dataSource === 'object') return dataSource;
    const advice = 'import TypeOrmModule.forRoot(), or set the dataSource option';
    let provided: unknown;
    try {
      provided = this.moduleRef.get(dataSource, { strict: false });
    } catch (cause) {
      throw new Error(`Mnemosyne found no DataSource: ${advice}`, { cause });
    }
    if (isPostgres(provided)) return provided as DataSource;
    throw new TypeError(`Mnemosyne needs a DataSource of type "postgres": ${advice}`);
  }
}
