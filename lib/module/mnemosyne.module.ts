import { Module } from '@nestjs/common';
import type { DynamicModule, FactoryProvider } from '@nestjs/common';
import { ReasonletMemory } from '../memory/reasonlet.memory.js';
import { MnemosyneMigrator } from '../postgres/migrator/mnemosyne.migrator.js';
import { PostgresReasonletStore } from '../postgres/postgres-reasonlet.store.js';
import { ReasonletExecutions } from '../store/reasonlet.executions.js';
import { ReasonletStore } from '../store/reasonlet.store.js';
import { DataSourceLocator } from './data-source.locator.js';
import type { MnemosyneAsyncOptions, MnemosyneRootOptions } from './mnemosyne.options.js';
import { MnemosyneServices } from './services.js';
import { checkOptions, MnemosyneSettings } from './settings.js';

const wiring: FactoryProvider = {
  provide: MnemosyneServices,
  inject: [MnemosyneSettings, DataSourceLocator],
  useFactory: (settings: MnemosyneSettings, locator: DataSourceLocator) =>
    new MnemosyneServices(settings, () => locator.locate()),
};

const singletons = (
  [
    [ReasonletStore, 'store'],
    [PostgresReasonletStore, 'postgresStore'],
    [ReasonletExecutions, 'executions'],
    [ReasonletMemory, 'memory'],
    [MnemosyneMigrator, 'migrator'],
  ] as const
).map(([provide, name]): FactoryProvider => ({
  provide,
  inject: [MnemosyneServices],
  useFactory: (services: MnemosyneServices) => services[name],
}));

/** Booting never migrates, and works while the schema is missing. */
@Module({})
export class MnemosyneModule {
  /** Throws at once if an option is wrong. */
  static forRoot({ isGlobal, ...options }: MnemosyneRootOptions): DynamicModule {
    const settings = checkOptions(options);
    return register({ isGlobal }, { provide: MnemosyneSettings, useFactory: () => settings });
  }

  /** Checks the options when the factory resolves. */
  static forRootAsync({ inject, useFactory, ...module }: MnemosyneAsyncOptions): DynamicModule {
    return register(module, {
      provide: MnemosyneSettings,
      inject,
      useFactory: async (...dependencies: never[]) =>
        checkOptions(await useFactory(...dependencies)),
    });
  }
}

function register(
  { isGlobal = false, imports = [], ...rest }: Pick<MnemosyneAsyncOptions, 'isGlobal' | 'imports'>,
  settings: FactoryProvider,
): DynamicModule {
  const [unknown] = Object.keys(rest);
  if (unknown) throw new TypeError(`Unknown forRootAsync option ${unknown}`);
  if (typeof isGlobal !== 'boolean') {
    throw new TypeError('Mnemosyne option isGlobal must be a boolean');
  }
  return {
    module: MnemosyneModule,
    global: isGlobal,
    imports,
    providers: [settings, DataSourceLocator, wiring, ...singletons],
    exports: singletons.map(({ provide }) => provide),
  };
}
