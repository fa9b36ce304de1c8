import { afterAll, beforeAll, describe } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import type { DataSource } from 'typeorm';
import { boot } from './app.js';
import { asAdministrator, connect } from './database.js';
import { TestServer } from './server.js';

/** Skips the block, and says why, unless the environment variable is set. */
export function describeWith(variable, name, body) {
  if (process.env[variable]) describe(name, body);
  else describe.skip(`${name} [needs ${variable}]`, body);
}

/** A server for the enclosing block, from the binaries in the folder that `variable` names. */
export function useServer(variable = 'MNEMOSYNE_TEST_PG_BIN', settings = {}) {
  const opened: DataSource[] = [];
  let databases = 0;

  const own = {
    server: undefined as unknown as TestServer,

    /** Makes an empty database, and gives its URL. */
    async newDatabase() {
      const name = `test_${++databases}`;
      await asAdministrator(`CREATE DATABASE ${name}`, own.server.url);
      return withUrl(own.server.url, { pathname: `/${name}` });
    },

    /** Boots an app whose DataSource is closed with the block. It does not migrate. */
    async boot(url, options = {}, dataSourceOptions = {}) {
      const dataSource = await connect(url, dataSourceOptions);
      opened.push(dataSource);
      return { ...(await boot(dataSource, options)), dataSource, url };
    },

    async migratedApp(options = {}, dataSourceOptions = {}) {
      const app = await own.boot(await own.newDatabase(), options, dataSourceOptions);
      unwrap(await app.migrator.migrate());
      return app;
    },
  };

  beforeAll(async () => {
    own.server = await TestServer.create(process.env[variable], settings);
  });
  afterAll(async () => {
    await own.server?.destroy();
    await Promise.all(opened.filter((each) => each.isInitialized).map((each) => each.destroy()));
  });
  return own;
}

/** The URL with another `username`, `port` or `pathname`. */
export const withUrl = (url, parts) => Object.assign(new URL(url), parts).href;
