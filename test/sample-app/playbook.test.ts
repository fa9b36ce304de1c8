import { afterAll, beforeAll, expect, it } from '@jest/globals';
import request from 'supertest';
import { applyPlaybook, SHOPS } from '../../sample-app/company.js';
import { createApp } from '../../sample-app/create-app.js';
import { createDatabase, serverUrl } from '../support/database.js';
import { newEmbeddedDirectory } from '../support/embedded-database.js';

let database, app;

beforeAll(async () => {
  for (const name of ['AGENT_BASE_URL', 'AGENT_MODEL']) delete process.env[name];
  database = serverUrl ? await createDatabase() : { directory: await newEmbeddedDirectory() };
  app = await createApp(database, { logger: false, abortOnError: false });
  await applyPlaybook(app);
});
afterAll(async () => {
  await app?.close();
  await database?.drop?.();
});

async function refund(tenant, number) {
  const body = {
    customerId: `customer-${number}`,
    question: `Please refund order ${1000 + number}`,
  };
  const server = request(app.getHttpServer());
  return (await server.post(`/tenants/${tenant}/agent`).send(body).expect(200)).body;
}

it("serves each shop's first customer by the company's playbook, and no other tenant's", async () => {
  for (const shop of SHOPS) {
    const { calls, advice } = await refund(shop, 1);
    expect(calls.filter(({ failed }) => failed)).toEqual([]);
    expect(calls.map(({ tool }) => tool)).toEqual(['find_order', 'check_policy', 'refund']);
    expect(advice[0]).toContain('Do not promise a date');
  }
  expect((await refund('acme', 1)).calls).toContainEqual(expect.objectContaining({ failed: true }));
});
