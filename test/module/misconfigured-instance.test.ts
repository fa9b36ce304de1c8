import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { MnemosyneMigrator, unwrap } from 'nestjs-mnemosyne';
import { bootAgent, play, QUESTION } from '../agent/agent-app.js';
import { connect, createDatabase, itOnServer } from '../support/database.js';
import { DIMENSIONS, wordEmbedder } from '../support/fixtures.js';
import { withUrl } from '../support/own-server.js';
import { startProxy } from '../support/proxy.js';

const scope = 'acme';
const OTHER_MODEL = { dimensions: DIMENSIONS, embedder: wordEmbedder(DIMENSIONS, 'other') };
/** These retries would outlast the test. */
const SLOW_RETRIES = { retries: 100, retryDelayMs: 30_000 };
const instances = [];
let database, first, migrator;

async function boot(options = {}, queue = {}, dataSource = database.dataSource) {
  instances.push(await bootAgent(dataSource, { queue }, options));
  return instances.at(-1);
}

beforeEach(async () => {
  database = await createDatabase();
  first = await boot();
  migrator = first.module.get(MnemosyneMigrator);
  unwrap(await migrator.migrate());
  await play(first, { scope }, ['refund']);
});
afterEach(async () => {
  await Promise.all(instances.splice(0).map(({ module }) => module.close()));
  await database.drop();
});

const lockOut = () =>
  database.dataSource.query(`SELECT mnemosyne.write_setting('min_routines_version', '9999')`);

describe.each([
  ['another model', OTHER_MODEL, 'embeds with "other", but the database holds vectors of "words"'],
  ['other dimensions', { dimensions: 8, embedder: wordEmbedder(8) }, 'has dimensions 8'],
  ['a release that is locked out', {}, 'too old', lockOut],
])('an instance with %s', (_, options, cause, prepare = async () => undefined) => {
  it('says so at boot and on a call, and retries no capture', async () => {
    await prepare();
    const instance = await boot(options, SLOW_RETRIES);
    expect(instance.logs).toEqual([expect.stringMatching(`cannot use the database: .*${cause}`)]);
    expect(await instance.memory.recall({ scope, question: QUESTION })).toMatchObject({
      error: {
        code: 'Unavailable',
        message: expect.stringContaining(cause),
        detail: { misconfigured: true },
      },
    });
    expect(await play(instance, { scope }, ['refund'])).toMatchObject({ status: 'dropped' });
    expect(instance.logs.at(-1)).toMatch(new RegExp(`Dropped a capture.*${cause}`));
  });
});

it('says that the embedder does not give the dimensions, and leaves the run to another instance', async () => {
  const evaluator = () => ({ success: true });
  instances.push(
    await bootAgent(
      database.dataSource,
      { success: 'evaluator', queue: SLOW_RETRIES },
      { embedder: wordEmbedder(8), evaluator },
    ),
  );
  const instance = instances.at(-1);
  expect(await play(instance, { scope }, ['refund'])).toMatchObject({ status: 'deferred' });
  expect(await instance.memory.recall({ scope, question: QUESTION })).toMatchObject({
    error: { message: expect.stringContaining('but has 8'), detail: { misconfigured: true } },
  });
});

it('keeps the captures of an instance that waits for the switch of a reembed', async () => {
  unwrap(await migrator.reembed({ ...OTHER_MODEL, switchOver: false }));
  const instance = await boot(OTHER_MODEL, { retryDelayMs: 100 });
  expect(instance.logs).toEqual([expect.stringMatching(/not ready: .* has not switched yet/)]);

  const captured = play(instance, { scope }, ['refund']);
  const refused = await instance.memory.recall({ scope, question: QUESTION });
  expect(refused.error).toEqual({ code: 'Unavailable', message: expect.any(String) });
  unwrap(await migrator.reembed(OTHER_MODEL));
  expect(await captured).toMatchObject({ status: 'stored' });
});

it('warns at a boot before the migration, and says nothing at one after it', async () => {
  expect(first.logs).toEqual([expect.stringContaining('not ready: schema not migrated')]);
  expect((await boot()).logs).toEqual([]);
});

itOnServer('boots while the database is silent', async () => {
  const { hostname, port } = new URL(database.url);
  const proxy = await startProxy(Number(port), hostname);
  const dataSource = await connect(withUrl(database.url, { port: proxy.port }));
  proxy.silent = true;
  const instance = await boot({}, {}, dataSource);
  proxy.silent = false;
  expect(instance.logs).toEqual([expect.stringContaining('not ready: no answer')]);
  unwrap(await instance.store.list({ scope }));
  await instances.pop().module.close();
  await dataSource.destroy();
  await proxy.close();
});
