import { afterAll, beforeAll, describe } from '@jest/globals';
import { TestServer } from './server.js';

/** Skips the block, and says why, unless the environment variable is set. */
export function describeWith(variable, name, body) {
  if (process.env[variable]) describe(name, body);
  else describe.skip(`${name} [needs ${variable}]`, body);
}

/** A server for the enclosing block, from the binaries in the folder that `variable` names. */
export function useServer(variable = 'MNEMOSYNE_TEST_PG_BIN', settings = {}) {
  const own = {} as { server: TestServer };
  beforeAll(async () => {
    own.server = await TestServer.create(process.env[variable], settings);
  });
  afterAll(() => own.server?.destroy());
  return own;
}
