import { describe, expect, it, jest } from '@jest/globals';
import { migrateMnemosyne, unwrap } from 'nestjs-mnemosyne';
import { proceduresIn, QUESTION, storedText } from '../agent/agent-app.js';
import { createDatabase, describeOnServer } from '../support/database.js';
import { DIMENSIONS, graphOf, newScope } from '../support/fixtures.js';
import { until } from '../support/locks.js';
import { setBack } from '../support/lifecycle.js';
import { useServers } from './host.js';

const serve = useServers();
const REFUND = ['find_order', 'refund'];
const DAY_MS = 86_400_000;

const runsIn = async ({ executions }, scope) => unwrap(await executions.list({ scope })).items;
const recordOf = async ({ executions }, scope, { executionId }) =>
  unwrap(await executions.get({ scope, executionId })).record;

describe('a report that is sent again', () => {
  it.each([
    ['with its runId', true],
    ['without a runId', false],
  ])('counts once on any replica, %s', async (_, asks) => {
    const replicas = [await serve(), await serve()];
    const grant = { scope: newScope(), subjectId: 'ada' };
    const clients = await Promise.all(replicas.map(({ connect }) => connect(grant)));
    const { runId } = asks ? await clients[0].advise() : {};
    const send = ({ report }) => report(REFUND, { runId });
    const receipts = await Promise.all([...clients, ...clients].map(send));
    receipts.push(await send(clients[1]));

    expect(receipts[0].status).toBe('stored');
    expect(receipts).toEqual(receipts.map(() => receipts[0]));
    expect(await proceduresIn(replicas[0], grant.scope)).toEqual([
      { tools: 'find_order refund', runs: 1, successes: 1 },
    ]);
  });

  it('cannot change the first, and later advice does not reopen the run', async () => {
    const server = await serve({ agent: { holdout: 0.5 } });
    const scope = newScope();
    const { advise, report } = await server.connect({ scope });
    const { runId } = await advise();
    const first = await report(REFUND, { runId });
    await advise(REFUND, { runId });
    await server.settled();

    expect(await report(['track_parcel'], { runId, success: false })).toEqual(first);
    expect(await runsIn(server, scope)).toMatchObject([{ verdict: { success: true } }]);
  });

  it("is another run when it is another subject's", async () => {
    const server = await serve();
    const scope = newScope();
    const ada = await server.connect({ scope, subjectId: 'ada' });
    const bo = await server.connect({ scope, subjectId: 'bo' });
    const { runId } = await ada.advise();
    for (const { report } of [bo, ada]) await report(REFUND, { runId });

    const subjects = (await runsIn(server, scope)).map(({ provenance }) => provenance.subjectId);
    expect(subjects.sort()).toEqual(['ada', 'bo']);
  });
});

describe('the record of a run', () => {
  async function taughtScope() {
    const scope = newScope();
    await (await (await serve()).connect({ scope })).report(REFUND);
    return scope;
  }

  it('holds what each replica showed, and whether it was followed', async () => {
    const scope = await taughtScope();
    const replicas = [await serve(), await serve()];
    const [one, two] = await Promise.all(replicas.map(({ connect }) => connect({ scope })));
    const { runId } = await one.advise();
    await two.advise(['find_order'], { runId });
    await two.advise(['find_order'], { runId });
    await Promise.all(replicas.map(({ settled }) => settled()));
    const measured = { tokens: 900, durationMs: 40 };
    const receipt = await one.report(['find_order', 'track_parcel'], { runId, ...measured });

    expect(await recordOf(replicas[0], scope, receipt)).toMatchObject({
      ...measured,
      draw: { group: 'withMemory', holdout: 0 },
      advice: [
        { afterSteps: 0, shown: { next: [{ tool: 'find_order' }] }, followed: true },
        { afterSteps: 1, shown: { next: [{ tool: 'refund' }] }, followed: false },
      ],
    });
  });

  it('keeps its draw on a replica with another holdout', async () => {
    const scope = await taughtScope();
    const [shadow, open] = [await serve({ agent: { holdout: 1 } }), await serve()];
    const { runId, ...first } = await (await shadow.connect({ scope })).advise();
    await shadow.settled();
    const { advise, report } = await open.connect({ scope });

    for (const advice of [first, await advise(['find_order'], { runId })]) {
      expect(JSON.stringify(advice)).not.toMatch(/find_order|refund|without/);
    }
    expect(await recordOf(open, scope, await report(REFUND, { runId }))).toMatchObject({
      draw: { group: 'without', holdout: 1 },
      advice: REFUND.map((tool) => ({ withheld: { next: [{ tool }] }, followed: true })),
    });
  });

  it('shows a definition in shadow mode too', async () => {
    const server = await serve({ agent: { holdout: 1 } });
    const scope = newScope();
    const definition = { key: 'refund', name: 'Refund', graph: graphOf(...REFUND) };
    unwrap(await server.memory.define({ scope, ...definition, questions: [QUESTION] }));

    expect((await (await server.connect({ scope })).advise()).procedures).toMatchObject([
      { name: 'Refund' },
    ]);
  });

  it('is in the group that the client was advised in, which a new runId cannot change', async () => {
    const scope = await taughtScope();
    const server = await serve({ agent: { holdout: 0.5 } });
    const groups = new Set();
    for (let person = 0; groups.size < 2; person++) {
      const { advise, report } = await server.connect({ scope, subjectId: `person-${person}` });
      const tries = [await advise(), await advise(), await advise(), await advise()];
      const { draw } = await recordOf(server, scope, await report([], { runId: tries[0].runId }));

      expect(tries.map(({ next }) => next.length > 0)).toEqual(
        tries.map(() => draw.group === 'withMemory'),
      );
      groups.add(draw.group);
    }
  });

  it('has no draw if the client never asked for advice', async () => {
    const server = await serve({ agent: { holdout: 0.5 } });
    const scope = newScope();
    const receipt = await (await server.connect({ scope })).report(REFUND);

    expect((await recordOf(server, scope, receipt)).draw).toBeUndefined();
  });

  it('ends unjudged after a day if no report comes', async () => {
    const server = await serve({ agent: { holdout: 0.5, queue: { leaseMs: 20 } } });
    const scope = newScope();
    await (await server.connect({ scope })).advise();
    await server.settled();
    expect(await storedText(server, scope)).not.toContain('kettle');

    await server.dataSource.query(
      `UPDATE mnemosyne.open_runs SET ${setBack('due_at', "'1 day'")}
       WHERE scope = $1`,
      [scope],
    );
    await until(async () => (await runsIn(server, scope))[0].status === 'cancelled');
    const { withMemory, without } = unwrap(await server.store.impact({ scope }));
    expect(withMemory.unjudged + without.unjudged).toBe(1);
  });
});

describe('an erase', () => {
  it.each([0, 0.5])('stops a run that began before it, with a holdout of %d', async (holdout) => {
    const server = await serve({ agent: { holdout } });
    const person = { scope: newScope(), subjectId: 'ada' };
    const { advise, report } = await server.connect(person);
    const [reported, running] = [await advise(), await advise()];
    await report(REFUND, { runId: reported.runId });
    unwrap(await server.store.eraseSubject(person));

    for (const { runId } of [reported, running]) {
      await advise(['find_order'], { runId });
      expect(await report(REFUND, { runId })).toEqual({ error: expect.stringMatching(/erased/) });
    }
    expect(await storedText(server, person.scope)).not.toMatch(/kettle|ada\b/);
    expect((await report(REFUND, { runId: (await advise()).runId })).status).toBe('stored');
  });

  it('is never outlived by a runId', async () => {
    const { advise, report } = await (await serve()).connect({ scope: newScope() });
    const { runId } = await advise();
    const tomorrow = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + DAY_MS);
    const { error } = await report(REFUND, { runId }).finally(() => tomorrow.mockRestore());

    expect(error).toMatch(/runId: is over a day old/);
  });
});

describe('give_feedback', () => {
  it('is offered and served only with mayJudge', async () => {
    const server = await serve();
    const scope = newScope();
    const agent = await server.connect({ scope });
    const judge = await server.connect({ scope, mayJudge: true });
    const { executionId } = await agent.report(REFUND);
    const feedback = { executionId, worked: false, comment: 'wrong order' };
    const namesFor = async ({ client }) => (await client.listTools()).tools.map(({ name }) => name);

    expect(await namesFor(agent)).toEqual(['get_advice', 'report_run']);
    await expect(agent.call('give_feedback', feedback)).rejects.toThrow('not found');
    expect((await runsIn(server, scope))[0].verdict).toEqual({ success: true, by: 'agent' });

    expect(await namesFor(judge)).toContain('give_feedback');
    expect(await judge.call('give_feedback', feedback)).toMatchObject({ worked: false });
    expect((await runsIn(server, scope))[0]).toMatchObject({
      verdict: { success: false, by: 'human' },
      feedback: { comment: 'wrong order' },
    });
  });

  it("finds no run of another scope or another subject, and does not say that it's there", async () => {
    const server = await serve();
    const ada = { scope: newScope(), subjectId: 'ada' };
    const { executionId } = await (await server.connect(ada)).report(REFUND);
    async function judge(grant, executionId) {
      const { call } = await server.connect({ ...grant, mayJudge: true });
      return call('give_feedback', { executionId, worked: false });
    }
    const unknown = await judge(ada, crypto.randomUUID());

    expect(unknown.error).toMatch(/^NotFound/);
    expect(await judge({ scope: newScope() }, executionId)).toEqual(unknown);
    expect(await judge({ ...ada, subjectId: 'bo' }, executionId)).toEqual(unknown);
    expect((await runsIn(server, ada.scope))[0].feedback).toBeNull();
    expect(await judge(ada, executionId)).toMatchObject({ worked: false });
  });
});

describeOnServer('withTenant', () => {
  it("takes every tool's work to the tenant's database", async () => {
    const { dataSource, drop } = await createDatabase();
    await migrateMnemosyne(dataSource, { dimensions: DIMENSIONS });
    const withTenant = (_scope, work) => work(dataSource.manager);
    const server = await serve({ agent: { holdout: 0.000001 }, mnemosyne: { withTenant } });
    const scope = newScope();
    const { advise, report, call } = await server.connect({ scope, mayJudge: true });
    const { executionId } = await report(REFUND, { runId: (await advise()).runId });

    expect(await call('give_feedback', { executionId, worked: true })).toMatchObject({
      worked: true,
    });
    expect((await advise()).next).toMatchObject([{ tool: 'find_order' }]);
    await server.settled();
    expect(await storedText({ dataSource }, scope)).toContain('kettle');
    expect(await storedText(server, scope)).toBe('[]');
    expect(server.logs).toEqual([]);
    await drop();
  });
});
