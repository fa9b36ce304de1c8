import { afterAll, beforeAll, describe, expect, it, jest } from '@jest/globals';
import { ReasonletExecutions, unwrap } from 'nestjs-mnemosyne';
import request from 'supertest';
import { createApp } from '../../sample-app/create-app.js';
import { RetentionJob } from '../../sample-app/retention.job.js';
import { createDatabase, serverUrl } from '../support/database.js';
import { newEmbeddedDirectory } from '../support/embedded-database.js';

const ticket = { question: 'Can I get my money back?', customerId: 'ada', solved: true };
const workedTicket = { ...ticket, tools: ['find_order', 'refund'] };

describe('the sample support desk', () => {
  let app;
  let database;
  const http = () => request(app.getHttpServer());
  const post = (path, body) => http().post(`/tenants/${path}`).send(body);

  beforeAll(async () => {
    database = serverUrl ? await createDatabase() : { directory: await newEmbeddedDirectory() };
    app = await createApp(database, { logger: false, abortOnError: false });
  });
  afterAll(async () => {
    await app?.close();
    await database?.drop?.();
  });

  it('learns a procedure, suggests it for a paraphrase, and keeps its record', async () => {
    const { reasonletId } = (await post('acme/procedures', workedTicket).expect(201)).body;
    const runs = `acme/procedures/${reasonletId}/runs`;
    const run = await post(runs, { ...ticket, customerId: 'bo' }).expect(201);

    const paraphrase = { question: 'I would like to have my money refunded' };
    const suggestions = await post('acme/suggestions', paraphrase).expect(200);
    expect(suggestions.body).toMatchObject([{ reasonlet: { id: reasonletId } }]);
    await post('globex/suggestions', paraphrase).expect(200, []);

    await post(`acme/runs/${run.body.executionId}/feedback`, { worked: false }).expect(204);
    const metrics = async () =>
      (await http().get('/tenants/acme/procedures')).body.items[0].metrics;
    expect(await metrics()).toMatchObject({ runs: 2, successes: 1, judgedRuns: 1 });

    await http().delete('/tenants/acme/customers/bo').expect(200, { reasonlets: 0, executions: 1 });
    expect(await metrics()).toMatchObject({ runs: 1, successes: 1, judgedRuns: 0 });
  });

  it.each([
    ['procedures', { ...workedTicket, tools: [] }, 400, 'tools'],
    ['procedures', { ...workedTicket, scope: 'globex' }, 400, 'scope'],
    ['suggestions', undefined, 400, 'question'],
    ['suggestions', { question: ' ' }, 400, 'question'],
    ['runs/7/feedback', { worked: true }, 400, 'executionId'],
    [
      `runs/${'0'.repeat(8)}-0000-4000-8000-000000000000/feedback`,
      { worked: true },
      404,
      'NotFound',
    ],
  ])('refuses POST %s with %j', async (path, body, status, cause) => {
    expect((await post(`acme/${path}`, body).expect(status)).text).toContain(cause);
  });

  it('prunes runs once they are a year old', async () => {
    await post('initech/procedures', workedTicket).expect(201);
    const runs = async () => unwrap(await app.get(ReasonletExecutions).list({ scope: 'initech' }));
    await app.get(RetentionJob).prune();
    expect(await runs()).toMatchObject({ items: [{ status: 'completed' }] });

    const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 366 * 86_400_000);
    await app
      .get(RetentionJob)
      .prune()
      .finally(() => clock.mockRestore());
    expect(await runs()).toMatchObject({ items: [] });
  });
});
