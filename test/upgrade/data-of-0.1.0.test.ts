import { describe, expect, it } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { MnemosyneModule, unwrap } from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import { by, tenant } from '../support/lifecycle.js';
import { failure } from '../support/results.js';
import { itKeepsWhatEveryReleaseStores } from './every-release.js';
import { definition, DEFINITIONS, KEYED_CAPTURE } from './from-0.1.0/inputs.js';
import { AGENT_OPTIONS, chain, OPTIONS, readBack, run, scope } from './host.js';
import { everythingIn, stepsOf, storedBy, useUpgraded } from './support.js';

// `from-0.1.0/make.ts` shows what was stored. In each block, the tests that write come last.

const release = storedBy('0.1.0');
const before = release.answers;

const idOf = (steps) =>
  Object.keys(before.reasonlets).find((id) => stepsOf(before.reasonlets[id].reasonlet) === steps);

describe.each(['database', 'export'])("0.1.0's %s", (kind) => {
  const app = useUpgraded(release, kind, { [scope]: OPTIONS });

  const recall = async (question) =>
    unwrap(await app.memory.recall({ scope, question, top: 50 })).map(({ reasonlet }) => reasonlet);
  const reasonletOf = (steps) => tenant(app, scope).reasonlet({ reasonletId: idOf(steps) });

  describe('is whole:', () => {
    it('every Reasonlet, counter, execution and payload reads as it did', async () => {
      const { reasonlets, executions } = structuredClone(before);
      for (const { reasonlet } of Object.values(reasonlets)) {
        // The upgrade may change these under a definition. Later tests say how.
        if (!/reset|guess|descale|wrap|leak/.test(stepsOf(reasonlet))) {
          for (const field of ['status', 'lineageId', 'parentId']) delete reasonlet[field];
        }
      }

      expect(
        await readBack(app, scope, Object.keys(reasonlets), Object.keys(executions)),
      ).toMatchObject({
        reasonlets,
        executions,
      });
    });

    it('no table holds a payload or a question unencoded', async () => {
      const rows = await everythingIn(app);

      expect(rows).toContain('descale');
      expect(rows).not.toContain('kettle');
    });

    itKeepsWhatEveryReleaseStores(app, release, kind, [scope]);
  });

  describe('is right:', () => {
    it('each key has a lineage of its own, in which only its definition is active', async () => {
      const { items } = unwrap(await app.store.list({ scope, status: 'active' }));
      const defined = items.map(({ reasonlet }) => reasonlet).filter((each) => each.definitionKey);

      expect(defined.map((each) => [each.definitionKey, stepsOf(each)]).sort()).toEqual(
        Object.entries(DEFINITIONS)
          .map(([key, [steps]]) => [key, steps])
          .sort(),
      );
      expect(new Set(defined.map(({ lineageId }) => lineageId)).size).toBe(defined.length);
    });

    it.each([
      ['find refund', 'pending_review', 'refund'],
      ['track notify', 'superseded', 'shipping'],
      ['track reship', 'superseded', 'shipping'],
      ['quote apply', 'superseded', 'discount'],
    ])('"%s" is %s under %s', async (steps, status, definitionKey) => {
      expect(await reasonletOf(steps)).toMatchObject({ status, definitionKey });
    });

    it.each([
      ...Object.entries(DEFINITIONS).map(([key, [, question]]) => [question, key]),
      ['money back right now', 'refund'],
      ['courier never came', 'shipping'],
      ['box got lost', 'shipping'],
      ['cheaper price wanted', 'discount'],
      ['rude driver complaint', 'complaint'],
      ['lawyer sends letter', 'legal'],
      ['website down today', 'outage'],
      ['close account please', 'closure'],
    ])('"%s" is offered the definition of %s, and no other version', async (question, key) => {
      const [first, ...others] = await recall(question);

      expect([first.definitionKey, stepsOf(first)]).toEqual([key, DEFINITIONS[key][0]]);
      expect(others.map(({ lineageId }) => lineageId)).not.toContain(first.lineageId);
    });

    it("one key's question is not offered the steps that another key changed to", async () => {
      expect((await recall('website down again')).map(stepsOf)).not.toContain(
        DEFINITIONS.closure[0],
      );
    });

    it('cues that went to a version that only failed lead to the one that works', async () => {
      const offered = async () => (await recall('forgot login password')).map(stepsOf);
      expect(await offered()).toEqual(['identify reset']);

      await tenant(app, scope).erase('mallory');
      expect(await offered()).toEqual(['identify reset']);
    });
  });

  describe('goes on working:', () => {
    it("the app's definitions at boot add no version", async () => {
      const inForce = await Promise.all(Object.values(DEFINITIONS).map(([, text]) => recall(text)));
      const receipts = [];
      for (const key of Object.keys(DEFINITIONS)) {
        receipts.push(unwrap(await app.memory.define(definition(key))));
      }

      expect(receipts).toMatchObject(
        inForce.map(([{ id }]) => ({ reasonletId: id, status: 'active' })),
      );
      for (const [key, [, question]] of Object.entries(DEFINITIONS)) {
        expect((await recall(question))[0].name).toBe(key);
      }
    });

    it('idempotency keys, used and spent, are remembered', async () => {
      const { executionId } = unwrap(await app.memory.remember(KEYED_CAPTURE));
      const spent = { scope, ...by('bob'), position: 0, idempotencyKey: 'pruned' };

      expect(before.executions).toHaveProperty([executionId]);
      expect(await app.executions.start(spent)).toEqual(failure('InvalidState'));
    });

    it('a retired graph stays retired, and one in review can be approved', async () => {
      const again = await app.memory.remember({
        ...run('eve', 'show everyone'),
        graph: chain('leak'),
      });
      unwrap(await app.memory.approve({ scope, reasonletId: idOf('wrap') }));

      expect(unwrap(again)).toMatchObject({ reasonletId: idOf('leak'), status: 'retired' });
      expect((await recall('wrap as gift')).map(stepsOf)).toEqual(['wrap']);
    });

    it('an open execution resumes', async () => {
      const { id } = unwrap(await app.executions.find({ scope, idempotencyKey: 'open' }));
      const ref = { scope, executionId: id };
      unwrap(await app.executions.step({ ...ref, ordinal: 1, input: 'more', position: 'done' }));
      unwrap(await app.executions.complete({ ...ref, outcome: { success: true } }));

      expect((await recall('kettle smells burnt')).map(stepsOf)).toEqual(['descale']);
    });

    it("an open agent task is captured with all of its turns' steps", async () => {
      const imports = [
        MnemosyneModule.forRoot({ ...OPTIONS, dataSource: app.dataSource }),
        AgentMemoryModule.register(AGENT_OPTIONS),
      ];
      const agent = (await Test.createTestingModule({ imports }).compile()).get(AgentMemory);
      const report = await agent.finishTask({
        scope,
        task: 'ticket-2',
        outcome: { success: true },
      });

      expect(report).toMatchObject({ status: 'stored' });
      expect((await recall('resend march invoice')).map(stepsOf)).toEqual([
        'find_invoice send_invoice',
      ]);
    });

    it("an erase takes the subject's graph, and leaves other people's runs", async () => {
      const acme = tenant(app, scope);
      const runsOf = async (subjectId) =>
        (await acme.records('execution')).filter((each) => each.subjectId === subjectId).length;
      const bobs = await runsOf('bob');
      await acme.erase('alice');

      expect((await acme.lines()).join('')).not.toMatch(/alice|descale|leak/);
      expect(await runsOf('bob')).toBe(bobs);
    });
  });
});
