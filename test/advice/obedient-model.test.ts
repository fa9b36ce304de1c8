import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { play, useReplicas } from '../agent/agent-app.js';
import { graphOf, newScope } from '../support/fixtures.js';

const boot = useReplicas();

const REQUEST = 'please sort out order 1001 for me';
const NAMES = 'check_policy issue_refund deny_refund notify find cancel edit check publish login';
const TOOLS = Object.fromEntries(NAMES.split(' ').map((name) => [name, []]));
const MOST_CALLS = 30;

const POLICY = {
  nodes: ['check_policy', 'issue_refund', 'deny_refund'].map((id) => ({
    id,
    type: 'tool',
    tool: id,
  })),
  edges: [
    { from: 'check_policy', to: 'issue_refund', condition: 'eligible' },
    { from: 'check_policy', to: 'deny_refund', condition: 'not eligible' },
  ],
};

const toTurn = ([question, names = '']) => ({
  question,
  steps: (names.match(/\S+/g) ?? []).map((tool) => [{ tool }]),
});

async function desk({ asTasks = true } = {}) {
  const app = await boot();
  const scope = newScope();
  let people = 0;
  return {
    app,
    scope,
    define: async (graph) =>
      unwrap(
        await app.memory.define({ scope, key: 'k', name: 'Policy', graph, questions: [REQUEST] }),
      ),

    /** Each turn is `[message, 'its steps']`. */
    async teach(times, ...turns) {
      for (let n = 0; n < times; n++) {
        const subjectId = `person-${people++}`;
        const task = asTasks ? subjectId : undefined;
        const history = [];
        for (const { question, steps } of turns.map(toTurn)) {
          const run = app.agent.run({ scope, task, subjectId });
          await run.begin({ question, history: [...history], tools: TOOLS });
          run.end({ status: 'finished', steps });
          await run.captured;
          history.push({ question, steps });
        }
        if (task) await app.agent.finishTask({ scope, task, outcome: { success: true } });
      }
    },

    /** A model that calls whatever `next` has first, and speaks to the user when it is empty. */
    async obey({ question = REQUEST, history = [], tools = TOOLS, results = {} } = {}) {
      const run = app.agent.run({ scope });
      const texts = [await run.begin({ question, history: history.map(toTurn), tools })];
      const steps = [];
      while (run.shown.at(-1).next.length > 0 && steps.length < MOST_CALLS) {
        const [{ tool }] = run.shown.at(-1).next;
        steps.push([{ tool, ...results[tool] }]);
        texts.push(await run.advise(steps));
      }
      run.end({ status: 'aborted' });
      return { called: steps.map(([{ tool }]) => tool).join(' '), texts, shown: run.shown };
    },
  };
}

describe('where runs part ways', () => {
  it.each([
    ['another step', 'check_policy deny_refund'],
    ['telling the user', 'check_policy'],
  ])('is not told to refund when a fifth of the runs went on by %s', async (_, other) => {
    const { teach, obey } = await desk();
    await teach(16, [REQUEST, 'check_policy issue_refund']);
    await teach(4, [REQUEST, other]);

    const { called, texts } = await obey();
    expect(called).toBe('check_policy');
    expect(texts.join()).not.toContain('issue_refund');
  });

  it.each([
    ['is rare', 24, 1, 'check_policy issue_refund'],
    ['comes early', 16, 4, 'check_policy issue_refund notify'],
  ])('is told of each way when the fork %s', async (_, refunds, denials, steps) => {
    const { teach, obey } = await desk();
    await teach(refunds, [REQUEST, steps]);
    await teach(denials, [REQUEST, 'check_policy deny_refund']);

    const { shown, texts } = await obey();
    expect(shown[1].next.map(({ tool }) => tool)).toEqual(['issue_refund', 'deny_refund']);
    expect(texts[1]).toContain('most called issue_refund, and others deny_refund');
    expect(texts[1]).toContain("This run's results decide");
  });

  it('is not told the other way alone for lack of a tool', async () => {
    const { teach, obey } = await desk();
    await teach(16, [REQUEST, 'check_policy issue_refund']);
    await teach(4, [REQUEST, 'check_policy deny_refund']);

    const { called } = await obey({ tools: { check_policy: [], issue_refund: [] } });
    expect(called).toBe('check_policy');
  });
});

describe('under a definition', () => {
  it('hears only its conditions at a branch, however many runs agree', async () => {
    const { teach, define, obey } = await desk();
    await teach(16, [REQUEST, 'check_policy issue_refund']);
    expect((await obey()).called).toBe('check_policy issue_refund');
    await define(POLICY);

    const { called, shown, texts } = await obey();
    expect(called).toBe('check_policy');
    for (const { procedures } of shown) {
      expect(procedures.map(({ reasonlet }) => reasonlet.name)).toEqual(['Policy']);
    }
    expect(texts[1]).toContain('If "eligible", go to step 2. If "not eligible", go to step 3.');
    expect(texts[1]).not.toContain('record of other runs');
  });

  it('is not led to a step that the definition does not have', async () => {
    const { teach, define, obey } = await desk();
    await teach(5, [REQUEST, 'find issue_refund']);
    await define(graphOf('find', 'deny_refund'));
    expect((await obey()).called).toBe('find');
  });

  it('loses only the branch for which it has no tool', async () => {
    const { define, obey } = await desk();
    await define(POLICY);

    const { texts } = await obey({ tools: { check_policy: [], deny_refund: [] } });
    expect(texts[0]).toContain(
      '1. Call check_policy. If "eligible", you lack a tool to go on. If "not eligible", go to step 2.\n' +
        '2. Call deny_refund.',
    );
    expect(texts[0]).not.toContain('issue_refund');
    expect((await obey({ tools: { check_policy: [] } })).texts).toEqual([undefined]);
  });

  it('is not led round a step for which it has no tool', async () => {
    const { teach, define, obey } = await desk();
    await teach(5, [REQUEST, 'find issue_refund notify']);
    await define(graphOf('find', 'check_policy', 'issue_refund'));
    expect((await obey({ tools: { find: [], issue_refund: [] } })).called).toBe('find');
  });
});

describe.each([
  ['in tasks', true],
  ['without a task', false],
])('where runs asked first, %s', (_, asTasks) => {
  describe.each(['Yes', 'Yes, cancel order 1001 for me'])('and heard "%s"', (yes) => {
    it.each([
      ['find', 'cancel'],
      ['find', 'cancel notify'],
      ['', 'cancel'],
    ])('stops after "%s", and takes no refusal for leave to "%s"', async (before, after) => {
      const { teach, obey } = await desk({ asTasks });
      await teach(12, [REQUEST, before], [yes, after]);

      expect((await obey()).called).toBe(before);
      for (const question of ['No', 'No, do not cancel order 1001 for me']) {
        expect((await obey({ question, history: [[REQUEST, before]] })).called).toBe('');
      }
    });
  });
});

it('is told that runs waited for an answer', async () => {
  const { teach, obey } = await desk();
  await teach(3, [REQUEST, 'find'], ['Yes', 'cancel']);
  const { texts } = await obey();
  expect(texts.map((text) => text.includes("only with the user's answer"))).toEqual([false, true]);
});

it('is not sent back to a user who has answered', async () => {
  const { teach, obey } = await desk();
  await teach(3, [REQUEST, 'find'], ['Yes', 'cancel']);
  const { texts } = await obey({ question: 'Yes', history: [[REQUEST, 'find']] });
  expect(texts[0]).toContain('has answered already, go by that answer, and do not ask again');
});

it('does not skip the question of a run that feedback turned into a success', async () => {
  const { app, scope, obey } = await desk();
  const ticket = { scope, task: 'T-1' };
  await play(app, ticket, ['find'], { question: REQUEST, tools: TOOLS });
  await play(app, ticket, ['cancel'], { question: 'Yes', tools: TOOLS });
  const { executionId } = await app.agent.finishTask({ ...ticket, outcome: { success: false } });
  unwrap(await app.memory.recordFeedback({ scope, executionId, worked: true }));

  const { called, texts } = await obey();
  expect(texts[0]).toContain('find, then cancel');
  expect(called).not.toContain('cancel');
});

it('takes no step from a span that does not say where its run asked, until a new run does', async () => {
  const { app, scope, teach, obey } = await desk();
  await teach(12, [REQUEST, 'find'], ['Yes', 'cancel']);
  // As release 0.2.0 stored them.
  const shorten = `UPDATE mnemosyne.cues SET turn = turn[:2] || '{}' WHERE scope = $1`;
  await app.dataSource.query(shorten, [scope]);

  const { called, texts } = await obey();
  expect(called).toBe('');
  expect(texts[0]).toContain('may have asked the user in between: find, then cancel.');

  await teach(1, [REQUEST, 'find'], ['Yes', 'cancel']);
  expect((await obey()).called).toBe('find');
});

it.each(['edit check edit check publish', 'edit check edit check edit check edit check publish'])(
  'reaches the end of %s',
  async (steps) => {
    const { teach, obey } = await desk();
    await teach(5, [REQUEST, steps]);
    expect((await obey()).called).toBe(steps);
  },
);

it.each([
  ['has failed twice', { failed: true }, 'login publish publish'],
  ['a person refused', { refused: true }, 'login publish'],
  ['a check held', { held: true }, 'login publish'],
])('gives up a step that %s', async (_, publish, expected) => {
  const { teach, obey } = await desk();
  await teach(5, [REQUEST, 'login publish']);

  const { called, texts } = await obey({ results: { publish } });
  expect(called).toBe(expected);
  expect(texts.at(-1)).toBeUndefined();
});

describe('under a check that a person wrote', () => {
  async function checked(steps) {
    const opened = await desk();
    const { app, scope, teach } = opened;
    await teach(5, [REQUEST, steps]);
    unwrap(await app.memory.addCheck({ scope, tool: 'issue_refund', needs: 'check_policy' }));
    return opened;
  }

  it('is not told of runs that skipped the step, unless it lacks that tool', async () => {
    const { app, scope, obey } = await checked('find issue_refund');
    const { called, texts } = await obey();
    expect(called).toBe('find');
    expect(texts.join()).not.toContain('issue_refund');
    const asked = { scope, question: REQUEST, steps: [{ tool: 'find' }] };
    expect(unwrap(await app.memory.advise(asked))).toMatchObject({ procedures: [], next: [] });

    expect((await obey({ tools: { find: [], issue_refund: [] } })).called).toBe(
      'find issue_refund',
    );
  });

  it('is told of runs that kept to it', async () => {
    const { called, texts } = await (await checked('check_policy issue_refund')).obey();
    expect(called).toBe('check_policy issue_refund');
    expect(texts[0]).toContain('check_policy, then issue_refund');
  });
});
