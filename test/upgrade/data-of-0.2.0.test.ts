import { afterEach, describe, expect, it, jest } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { MnemosyneModule, unwrap } from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import { MnemosyneMcpModule } from 'nestjs-mnemosyne/mcp';
import { tenant } from '../support/lifecycle.js';
import { until } from '../support/locks.js';
import { itKeepsWhatEveryReleaseStores } from './every-release.js';
import {
  callMcp,
  DEFINITION,
  LOG,
  MCP_REQUEST,
  mcpOptions,
  OPTIONS_OF,
  TOOLS,
} from './from-0.2.0/inputs.js';
import { AGENT_OPTIONS, chain, OPTIONS, readBack, scope, takeTurn } from './host.js';
import { everythingIn, stepsOf, storedBy, useUpgraded } from './support.js';

// `from-0.2.0/make.ts` shows what was stored. In each block, the tests that write come last.

const release = storedBy('0.2.0');
const before = release.answers;
const SCOPES = Object.keys(OPTIONS_OF);
const outcome = { success: true };

const isOpenRun = ({ execution }) =>
  execution.status === 'active' && execution.provenance.source !== 'workflow';
const openRunOf = (scope, subjectId) =>
  Object.values(before[scope].executions)
    .filter(isOpenRun)
    .find(({ execution }) => execution.provenance.subjectId === subjectId).execution;

describe.each(['database', 'export'])("0.2.0's %s", (kind) => {
  const app = useUpgraded(release, kind, OPTIONS_OF);
  const replicas = [];
  afterEach(async () => {
    jest.restoreAllMocks();
    await Promise.all(replicas.splice(0).map((replica) => replica.close()));
  });

  const compile = (options, feature) =>
    Test.createTestingModule({
      imports: [MnemosyneModule.forRoot({ ...options, dataSource: app.dataSource }), feature],
    }).compile();

  async function bootAgent(options, agentOptions = {}) {
    const settings = { ...AGENT_OPTIONS, recall: { timeoutMs: 60_000 }, ...agentOptions };
    const replica = await compile(options, AgentMemoryModule.register(settings));
    replicas.push(await replica.init());
    return replica.get(AgentMemory);
  }

  const executionOf = (executionId, inScope = scope) =>
    tenant(app, inScope).execution({ executionId });
  const stepsLearnedFrom = async ({ executionId }, inScope = scope) =>
    stepsOf(await tenant(app, inScope).reasonlet(await executionOf(executionId, inScope)));
  const lessonsIn = async (scope) => unwrap(await app.store.listLessons({ scope })).items;

  describe('is whole:', () => {
    it.each(SCOPES)('every Reasonlet, counter and run of %s reads as it did', async (scope) => {
      const { reasonlets, executions } = structuredClone(before[scope]);
      // How an agent keeps its open runs is its own affair.
      for (const open of Object.values(executions).filter(isOpenRun)) {
        delete open.position;
        delete open.inputs;
      }

      expect(
        await readBack(app, scope, Object.keys(reasonlets), Object.keys(executions)),
      ).toMatchObject({ reasonlets, executions });
    });

    it.each(SCOPES)('every lesson of %s is kept', async (scope) => {
      // The sentence around an error is worded when it is read.
      const kept = ({ id, origin, status, tool, reasonletId, subjects, faded, error, text }) => ({
        ...{ id, origin, status, tool, reasonletId, subjects, faded },
        words: origin === 'error' ? error : text,
      });

      // Nothing tells whether an error was about one case.
      const held = (lesson) =>
        lesson.origin === 'error' ? { ...lesson, status: 'pending_review' } : lesson;

      expect((await lessonsIn(scope)).map(kept)).toEqual(before[scope].lessons.map(held).map(kept));
    });

    it('the impact report has the same figures', async () => {
      const { withMemory, without, notCompared } = before.impact;

      expect(without.runs).toBeGreaterThan(0);
      expect(unwrap(await app.store.impact({ scope }))).toMatchObject({
        withMemory,
        without,
        notCompared,
      });
    });

    it('no table holds the words of the scope with a codec unencoded', async () => {
      const rows = await everythingIn(app, 'initech');

      expect(rows).toContain('check_policy');
      expect(rows).not.toMatch(/march|work address|my order|in cents/);
    });

    itKeepsWhatEveryReleaseStores(app, release, kind, SCOPES);
  });

  describe('goes on working:', () => {
    it('the definition adds no version at boot, and its departure is not offered', async () => {
      const question = 'refund my order now';
      const [{ reasonlet }, ...others] = unwrap(await app.memory.recall({ scope, question }));

      expect(stepsOf(reasonlet)).toBe('find_order check_policy refund');
      expect(others.map((other) => stepsOf(other.reasonlet))).not.toContain('find_order refund');
      expect(unwrap(await app.memory.define(DEFINITION)).reasonletId).toBe(reasonlet.id);
    });

    it.each(SCOPES)(
      'an error lesson of %s is held until three cases show it anew',
      async (scope) => {
        const steps = [{ tool: 'find_order' }, { tool: 'refund', failed: true }];
        const given = async () =>
          JSON.stringify(
            unwrap(await app.memory.advise({ scope, question: 'refund it', steps })).lessons,
          );
        const agent = await bootAgent(OPTIONS_OF[scope]);
        const error = 'the amount must be in cents';

        for (const subjectId of ['xi', 'yan', 'zoe']) {
          expect(await given()).not.toContain(error);
          const calls = [
            { tool: 'refund', input: { orderId: subjectId }, output: `Error: ${error}` },
          ];
          await takeTurn(agent, { scope, subjectId }, { question: 'pay', tools: TOOLS, calls });
        }
        expect(await given()).toContain(error);
      },
    );

    it("an aborted turn's steps count in a task that is finished as it is, in a copy", async () => {
      const source = unwrap(await app.store.exportScope({ scope }));
      unwrap(await app.store.importScope({ scope: 'copy', source }));
      const agent = await bootAgent(OPTIONS);
      const report = await agent.finishTask({ scope: 'copy', task: 'open', outcome });

      expect(await stepsLearnedFrom(report, 'copy')).toBe(
        'find_invoice find_account print_invoice',
      );
      unwrap(await app.store.eraseScope({ scope: 'copy' }));
    });

    it.each([
      ['acme', 'find_invoice find_account send_invoice'],
      ['initech', 'find_invoice send_invoice'],
    ])('an open task of %s takes another turn, and teaches "%s"', async (scope, steps) => {
      const agent = await bootAgent(OPTIONS_OF[scope]);
      const ticket = { scope, task: 'open' };
      const turn = { question: 'try once more', tools: TOOLS, calls: [{ tool: 'send_invoice' }] };
      const executionId = openRunOf(scope, 'dana').id;

      expect(await takeTurn(agent, { ...ticket, subjectId: 'dana' }, turn)).toMatchObject({
        status: 'appended',
      });
      expect(await agent.finishTask({ ...ticket, outcome })).toMatchObject({
        status: 'stored',
        executionId,
      });
      expect(await stepsLearnedFrom({ executionId }, scope)).toBe(steps);
      const { record } = await executionOf(executionId, scope);
      expect(record.steps).toContainEqual(
        expect.objectContaining({ tool: 'send_invoice', failed: true }),
      );
      const [first] = unwrap(await app.memory.recall({ scope, question: 'resend march invoice' }));
      expect(stepsOf(first.reasonlet)).toBe(steps);
    });

    it('the reports of an error count towards its lesson, with one more', async () => {
      const agent = await bootAgent(OPTIONS_OF.acme);
      const calls = [{ tool: 'send_invoice', output: 'Error: the mailbox is full' }];
      const turn = { question: 'mail the bill', tools: TOOLS, calls };
      await takeTurn(agent, { scope, subjectId: 'jo' }, turn);

      expect(await lessonsIn(scope)).toContainEqual(
        expect.objectContaining({ error: 'the mailbox is full', subjects: 3 }),
      );
    });

    it('a task under a holdout keeps its group where there is none', async () => {
      const agent = await bootAgent(OPTIONS_OF.acme);
      const ticket = { scope, task: 'held-out' };
      const turn = agent.run({ ...ticket, subjectId: 'fay' });
      const advice = await turn.begin({ question: MCP_REQUEST, tools: TOOLS });
      turn.end({ status: 'finished', steps: [[{ tool: 'reship' }]], tokens: 100 });
      const { executionId } = await agent.finishTask({ ...ticket, outcome });

      expect(advice ?? '').not.toMatch(/track|reship/);
      expect((await executionOf(executionId)).record).toMatchObject({
        draw: { group: 'without', holdout: 1 },
        steps: [{ tool: 'track' }, { tool: 'reship' }],
        tokens: 500,
      });
    });

    it('a finished task and a learned log are not counted again', async () => {
      const agent = await bootAgent(OPTIONS_OF.acme);
      const report = await agent.finishTask({ scope, task: 'finished', outcome });

      expect(before.acme.executions).toHaveProperty([report.executionId]);
      expect(await tenant(app, scope).metrics(await executionOf(report.executionId))).toMatchObject(
        {
          runs: 1,
        },
      );
      expect(await agent.learn(LOG)).toMatchObject({ repeated: true });
    });

    it('a run and a task that wait for their verdicts are judged, once each', async () => {
      const evaluator = jest.fn(() => outcome);
      const judged = { source: 'judged', success: 'evaluator', queue: { leaseMs: 200 } };
      await bootAgent({ ...OPTIONS_OF.acme, evaluator }, judged);
      const { loneRun, task } = before.waiting;

      for (const [executionId, steps] of [
        [loneRun, 'find_booking rebook'],
        [task, 'find_account unlock'],
      ]) {
        await until(async () => (await executionOf(executionId)).status !== 'active');
        expect((await executionOf(executionId)).verdict).toEqual({ ...outcome, by: 'evaluator' });
        expect(await stepsLearnedFrom({ executionId })).toBe(steps);
      }
      expect(evaluator.mock.calls.map(([{ answer }]) => answer).sort()).toEqual([
        'It is unlocked.',
        'You fly on Friday.',
      ]);
    });

    it('an MCP run is reported with the draw and the advice that it had', async () => {
      const module = await compile(OPTIONS_OF.acme, MnemosyneMcpModule.forRoot(mcpOptions(1)));
      const server = module.createNestApplication({ logger: false, forceCloseConnections: true });
      replicas.push(server);
      await server.listen(0, '127.0.0.1');
      // A runId holds the time of its making, and lasts a day.
      jest.spyOn(Date, 'now').mockReturnValue(release.writtenAt + 60_000);
      const conversation = [{ user: MCP_REQUEST, calls: [{ tool: 'track' }, { tool: 'reship' }] }];
      const report = { runId: before.mcpRunId, conversation, success: true };
      const { executionId } = await callMcp(server, 'report_run', report);

      expect(executionId).toBe(openRunOf(scope, 'max').id);
      expect(await stepsLearnedFrom({ executionId })).toBe('track reship');
      expect((await executionOf(executionId)).record).toMatchObject({
        draw: { group: 'withMemory', holdout: 0.01 },
        advice: [{ shown: { next: [{ tool: 'track' }] }, followed: true }],
      });
    });

    it("the host's open execution resumes", async () => {
      const { id } = unwrap(await app.executions.find({ scope, idempotencyKey: 'open' }));
      const ref = { scope, executionId: id };
      unwrap(await app.executions.step({ ...ref, ordinal: 1, input: 'more', position: 'done' }));
      unwrap(await app.executions.complete({ ...ref, outcome, graph: chain('descale') }));

      expect(await stepsLearnedFrom(ref)).toBe('descale');
    });

    it("an erase takes the subject's runs and words", async () => {
      const acme = tenant(app, scope);
      await acme.erase('dana');

      expect((await acme.lines()).join('')).not.toMatch(/"dana"|march|work address/);
    });
  });
});
