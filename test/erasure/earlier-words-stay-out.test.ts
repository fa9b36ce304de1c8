import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { cuesIn, outcome, play, QUESTION, storedText, useReplicas } from '../agent/agent-app.js';
import { chat } from '../agent/chat-logs.js';
import { useServers } from '../mcp/host.js';
import { newScope } from '../support/fixtures.js';
import { setBack } from '../support/lifecycle.js';

const ADDRESS = 'I live at 12 Elm Street';
const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000);

/** Erases Ann in a new scope, and dates that back. */
async function eraseAnn({ store, dataSource }, ago = '0', scope = newScope()) {
  unwrap(await store.eraseSubject({ scope, subjectId: 'ann' }));
  await dataSource.query(
    `UPDATE mnemosyne.erased_subjects SET ${setBack('erased_at', '$2')} WHERE scope = $1`,
    [scope, ago],
  );
  return { scope, subjectId: 'ann' };
}

describe('an agent', () => {
  const boot = useReplicas();
  const history = [{ question: ADDRESS, steps: [[{ tool: 'track_parcel' }]] }];

  describe.each([undefined, 'T-1'])('with the task %s', (task) => {
    async function goOn(question, input = {}) {
      const app = await boot();
      const { scope, subjectId } = await eraseAnn(app, '400 days');
      unwrap(await app.store.prune({ cuesCreatedBefore: minutesAgo(600) }));
      const run = { scope, subjectId, task, ...input };
      const report = await play(app, run, ['refund'], { question, history });
      if (task) await app.agent.finishTask({ scope, task, outcome });
      return { report, stored: await storedText(app, scope), cues: await cuesIn(app, scope) };
    }

    it.each([
      [`Yes, ${QUESTION}`, [`Yes, ${QUESTION}`]],
      ['yes', []],
    ])('stores none of the history before %j, however late', async (question, expected) => {
      const { report, stored, cues } = await goOn(question);
      expect(stored).not.toMatch(/Elm|track_parcel/);
      expect(cues).toEqual(expected);
      expect(report.erasedTurns).toBe(1);
    });

    it("goes by the latest message in place of the host's question, which has no date", async () => {
      const { stored, cues } = await goOn(QUESTION, { question: `Ticket: ${ADDRESS}` });
      expect(stored).not.toContain('Elm');
      expect(cues).toEqual([QUESTION]);
    });

    it("keeps another person's whole request", async () => {
      const { report, cues } = await goOn('yes', { subjectId: 'bo' });
      expect(cues).toEqual([ADDRESS]);
      expect(report.erasedTurns).toBeUndefined();
    });
  });

  it('keeps every turn of a task that began after the erase', async () => {
    const app = await boot();
    const { scope, subjectId } = await eraseAnn(app);
    const ticket = { scope, task: 'T-1' };
    await play(app, { ...ticket, subjectId }, ['find_order'], { question: ADDRESS });
    await play(app, { ...ticket, subjectId }, ['refund'], { history });
    await app.agent.finishTask({ ...ticket, outcome });
    expect(await cuesIn(app, scope)).toContain(`${QUESTION}\n${ADDRESS}`);
  });

  it('drops the words of earlier anonymous turns when a task turns out to be theirs', async () => {
    const [app, ticket] = [await boot(), { scope: newScope(), task: 'T-1' }];
    await play(app, ticket, ['find_order'], { question: ADDRESS });
    const ann = await eraseAnn(app, '0', ticket.scope);
    await play(app, { ...ticket, ...ann }, ['refund']);
    expect(await storedText(app, ticket.scope)).not.toContain('Elm');
    await app.agent.finishTask({ ...ticket, outcome });
    expect(await cuesIn(app, ticket.scope)).toEqual([QUESTION]);
  });
});

describe('learn', () => {
  const boot = useReplicas();
  const messages = [...chat(ADDRESS, 'find_order'), ...chat(QUESTION, 'refund')];

  it.each([
    ['no date', {}],
    ['an earlier date', { endedAt: minutesAgo(61) }],
  ])('skips a conversation with %s', async (_, dates) => {
    const [app, scope] = [await boot(), newScope()];
    const log = { scope, subjectId: 'ann', messages, success: true, idempotencyKey: 'a', ...dates };
    expect(await app.agent.learn(log)).toMatchObject({ status: 'stored' });
    await eraseAnn(app, '1 hour', scope);
    expect(await app.agent.learn(log)).toEqual({
      status: 'skipped',
      reason: 'erased',
      erasedTurns: 2,
    });
    expect(await storedText(app, scope)).toBe('[]');
  });

  it.each([
    ['may have begun before the erase', undefined, [QUESTION], 1],
    ['began before the erase', minutesAgo(61), [QUESTION], 1],
    ['began after it', minutesAgo(30), [`${QUESTION}\n${ADDRESS}`, ADDRESS], undefined],
  ])('keeps what is later of one that %s', async (_, startedAt, cues, erasedTurns) => {
    const app = await boot();
    const ann = await eraseAnn(app, '1 hour');
    const log = { ...ann, messages, success: true, startedAt, endedAt: minutesAgo(1) };
    const report = await app.agent.learn(log);
    expect([report.status, report.erasedTurns]).toEqual(['stored', erasedTurns]);
    expect((await cuesIn(app, ann.scope)).sort()).toEqual(cues.sort());
  });
});

describe('a report over MCP', () => {
  const serve = useServers();
  const turn = (user, tool) => ({ user, calls: [{ tool }] });
  const [before, next] = [turn(ADDRESS, 'find_order'), turn(QUESTION, 'refund')];

  async function afterErase() {
    const [server, scope] = [await serve(), newScope()];
    const { call } = await server.connect({ scope, subjectId: 'ann' });
    const report = (conversation, runId?) =>
      call('report_run', { conversation, runId, success: true });
    const begin = async (conversation) => (await call('get_advice', { conversation })).runId;
    expect(await report([before])).toMatchObject({ status: 'stored' });
    await eraseAnn(server, '0', scope);
    return {
      report,
      begin,
      cues: () => cuesIn(server, scope),
      all: () => storedText(server, scope),
    };
  }

  it('is refused if it has no runId to date it', async () => {
    const { report, all } = await afterErase();
    expect(await report([before])).toEqual({ error: expect.stringMatching(/erased/) });
    expect(await all()).toBe('[]');
  });

  it.each([
    ['with the history', [before, next]],
    ['without it', [next]],
    ['in other words', [turn('refund it', 'refund')]],
  ])('leaves out the history, if advice was asked for %s', async (_, asked) => {
    const { report, begin, cues, all } = await afterErase();
    const receipt = await report([before, next], await begin(asked));
    expect(receipt).toMatchObject({ status: 'stored', erasedTurns: 1 });
    expect(await cues()).toEqual([QUESTION]);
    expect(await all()).not.toContain('Elm');
  });

  it('keeps every turn since the run began', async () => {
    const { report, begin, cues } = await afterErase();
    const last = turn('and send me a receipt', 'track_parcel');
    await report([before, next, last], await begin([before, next]));
    expect((await cues()).sort()).toEqual([`${last.user}\n${QUESTION}`, QUESTION]);
  });
});
