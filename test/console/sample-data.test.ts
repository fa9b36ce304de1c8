import { once } from 'node:events';
import { connect } from 'node:net';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import request from 'supertest';
import { seedExamples } from '../../sample-app/console/seed-examples.js';
import { createApp } from '../../sample-app/create-app.js';
import { createDatabase, serverUrl } from '../support/database.js';
import { newEmbeddedDirectory } from '../support/embedded-database.js';

let app;
let database;

beforeAll(async () => {
  database = serverUrl ? await createDatabase() : { directory: await newEmbeddedDirectory() };
  app = await createApp(database, { logger: false, abortOnError: false });
});
afterAll(async () => {
  await app?.close();
  await database?.drop?.();
});

const http = () => request(app.getHttpServer());

async function ask(operation, input = {}) {
  const call = http().post(`/console/api/${operation}`).set('x-mnemosyne-console', '1');
  return (await call.send({ scope: 'example-shop', ...input }).expect(200)).body;
}

it('fills the sample app’s console once, with a review queue, a lesson and an impact report', async () => {
  await http().get('/console').expect('location', '?scope=example-shop');

  await seedExamples(app);
  const seeded = await ask('list');
  expect((await ask('queue')).items).toMatchObject([
    { name: 'Refund an order', version: '1.2' },
    { name: 'Close an account' },
  ]);
  expect((await ask('lessons')).items).toContainEqual(
    expect.objectContaining({ status: 'active', text: expect.stringContaining('in cents') }),
  );
  expect((await ask('impact', { since: new Date(0) })).difference.toolErrors.high).toBeLessThan(0);

  await seedExamples(app);
  expect(await ask('list')).toEqual(seeded);
  expect((await ask('session')).scopes).toContain('acme');
});

it('explains the version that the model gets, and names what is withheld', async () => {
  await seedExamples(app);
  for (const { id } of (await ask('queue')).items) await ask('approve', { reasonletId: id });

  const refund = await ask('recall', { question: 'Can I get my money back?' });
  expect(refund.advice.procedures).toMatchObject([{ id: refund.matches[0].id }]);
  expect(refund.matches[0]).toMatchObject({ advised: true, version: '1.1' });

  const closing = await ask('recall', { question: 'I want to close my account' });
  expect(closing.matches).toMatchObject([
    { name: 'Close an account', nearestQuestion: 'Please delete my account' },
    { name: 'Reset a password' },
  ]);
  expect(await ask('recall', { question: 'My discount code does not work' })).toMatchObject({
    matches: [],
    withheld: [{ name: 'Apply a discount code', reason: 'broken' }],
  });
});

it('stops while a browser keeps a connection open', async () => {
  await app.listen(0, '127.0.0.1');
  // Browsers connect ahead of need, and Node does not count such a connection as idle.
  const socket = connect(app.getHttpServer().address().port, '127.0.0.1');
  await once(app.getHttpServer(), 'connection');
  await Promise.all([app.close(), once(socket, 'close')]);
  expect(app.getHttpServer().listening).toBe(false);
  app = undefined;
});
