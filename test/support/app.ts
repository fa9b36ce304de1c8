import { afterAll, afterEach, beforeAll, beforeEach } from '@jest/globals';
import { Test } from '@nestjs/testing';
import {
  MnemosyneMigrator,
  MnemosyneModule,
  ReasonletExecutions,
  ReasonletMemory,
  ReasonletStore,
  unwrap,
} from 'nestjs-mnemosyne';
import { createDatabase } from './database.js';
import { DIMENSIONS } from './fixtures.js';

/** Boots one instance of an app. It does not migrate. */
export async function boot(dataSource, options = {}) {
  const module = await Test.createTestingModule({
    imports: [MnemosyneModule.forRoot({ dimensions: DIMENSIONS, dataSource, ...options })],
  }).compile();
  module.useLogger(false);
  await module.init();
  return {
    module,
    store: module.get(ReasonletStore),
    memory: module.get(ReasonletMemory),
    executions: module.get(ReasonletExecutions),
    migrator: module.get(MnemosyneMigrator),
  };
}

type TestApp = Awaited<ReturnType<typeof boot>> & Awaited<ReturnType<typeof createDatabase>>;

/** A migrated database and an app on it, for the enclosing block. Tests keep apart by scope. */
export function useApp(options = {}, dataSourceOptions = {}) {
  const app = {} as TestApp;
  beforeAll(async () => {
    Object.assign(app, await createDatabase(dataSourceOptions));
    Object.assign(app, await boot(app.dataSource, options));
    unwrap(await app.migrator.migrate());
  });
  afterAll(async () => {
    await app.module?.close();
    await app.drop?.();
  });
  return app;
}

/** An empty database and an app on it, afresh for each test of the enclosing block. */
export function useUnmigratedApp(options = {}) {
  const app = {} as TestApp;
  beforeEach(async () => {
    Object.assign(app, await createDatabase());
    Object.assign(app, await boot(app.dataSource, options));
  });
  afterEach(() => app.drop?.());
  return app;
}
