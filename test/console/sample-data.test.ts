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

it('fills the sample app’s console once, with a review queue', async () => {
  const http = () => request(app.getHttpServer());
  const list = async () => {
    const call = http().post('/console/api/list').set('x-mnemosyne-console', '1');
    return (await call.send({ scope: 'example-shop' }).expect(200)).body.items;
  };
  await http().get('/console').expect('location', '?scope=example-shop');

  await seedExamples(app);
  const seeded = await list();
  expect(seeded.filter(({ status }) => status === 'pending_review')).toMatchObject([
    { name: 'Refund an order', version: '1.2' },
    { name: 'Close an account' },
  ]);

  await seedExamples(app);
  expect(await list()).toEqual(seeded);
});
