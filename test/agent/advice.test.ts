import { describe, expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { graphOf, newScope, wordEmbedder } from '../support/fixtures.js';
import { cuesIn, play, QUESTION, stepsOf, TOOLS, useReplicas } from './agent-app.js';
import { ENTRY_POINTS } from './mock-agents.js';

const boot = useReplicas();
const outcome = { success: true };
const nextTools = ({ shown }) => shown.map(({ next }) => next.map(({ tool }) => tool).join());

/** Plays turns of `[message, ...steps]` step by step. Gives the tool advised before each call. */
async function converse({ agent }, input, turns, { passesHistory = !input.task } = {}) {
  const [history, advised, prompts] = [[], [], []];
  for (const [question, ...names] of turns) {
    const run = agent.run(input);
    const steps = stepsOf(...names);
    prompts.push(await run.begin({ question, tools: TOOLS, history: [...history] }));
    for (let done = 1; done <= steps.length; done++) {
      prompts.push(await run.advise(steps.slice(0, done)));
    }
    run.end({ status: 'finished', steps });
    await run.captured;
    advised.push(nextTools(run));
    if (passesHistory) history.push({ question, steps });
  }
  if (input.task) await agent.finishTask({ scope: input.scope, task: input.task, outcome });
  return { advised, prompts };
}

describe.each(ENTRY_POINTS)('%s', (_, start) => {
  it('advises before every model call from one embedding and one read', async () => {
    const embedder = wordEmbedder();
    const app = await boot({}, { embedder });
    const scope = newScope();
    await play(app, { scope }, ['find_order', 'check_policy', 'refund']);
    unwrap(await app.memory.addLesson({ scope, tool: 'complain', text: 'Never complain.' }));
    const calls = [jest.spyOn(embedder, 'embed'), jest.spyOn(app.store, 'findAdviceSources')];

    const run = app.agent.run({ scope });
    const script = [['find_order'], ['complain'], ['check_policy'], ['refund'], 'Done.'];
    const { prompts, answer } = start(run, script);
    await answer;
    await run.captured;

    expect(nextTools(run)).toEqual(['find_order', 'check_policy', 'check_policy', 'refund', '']);
    const told = (text) => prompts.map((prompt) => Number(prompt.includes(text)));
    // A text that has not changed is not added again.
    const copies = prompts.map((prompt) => prompt.split('record of other runs').length - 1);
    expect(copies).toEqual([1, 2, 2, 3, 3]);
    expect(told('Never complain.')).toEqual([1, 1, 1, 1, 1]);
    expect(calls.map(({ mock }) => mock.calls.length)).toEqual([1, 1]);
  });
});

const REFUND = [
  [QUESTION, 'find_order'],
  ['the lid came off and it leaks', 'check_policy', 'refund'],
];

it.each([true, false])('goes on from the earlier turns of a task (history: %s)', async (passes) => {
  const embedder = wordEmbedder();
  const app = await boot({}, { embedder });
  const scope = newScope();
  await converse(app, { scope, task: 'first', subjectId: 'ann' }, REFUND);
  expect(await cuesIn(app, scope)).toHaveLength(2);

  const embed = jest.spyOn(embedder, 'embed');
  const task = { scope, task: 'second', subjectId: 'bob' };
  const { advised } = await converse(app, task, REFUND, { passesHistory: passes });
  // Every run asked before check_policy, and memory does not know what this user answered.
  expect(advised).toEqual([
    ['find_order', ''],
    ['', 'refund', ''],
  ]);
  expect(embed.mock.calls.flatMap(([texts]) => texts)).toHaveLength(2);
});

it('starts anew when the user moves on within a conversation', async () => {
  const app = await boot();
  const scope = newScope();
  const turns = [
    [QUESTION, 'find_order', 'refund'],
    ['where has my other parcel gone', 'track_parcel'],
  ];
  await converse(app, { scope }, turns);
  expect((await converse(app, { scope }, turns)).advised[1]).toEqual(['track_parcel', '']);
});

it("shows nobody a person's messages, arguments, results or errors", async () => {
  const app = await boot();
  const scope = newScope();
  const call = (tool, output) => ({ tool, input: { orderId: 'MARKER', MARKER: 1 }, output });
  const failure = call('refund', 'Error: MARKER has no card, says Markerson');
  const turns = [
    [`${QUESTION} MARKER`, call('find_order', { owner: 'MARKER' })],
    ['the lid came off and it leaks MARKER', failure, call('check_policy', 'MARKER'), 'refund'],
  ];
  for (const task of ['a', 'b', 'c', 'd']) {
    await converse(app, { scope, task, subjectId: 'ann' }, turns);
  }

  const { prompts } = await converse(app, { scope, task: 'e', subjectId: 'bob' }, REFUND);
  expect(prompts.join()).toContain('refund');
  expect(prompts.join()).not.toMatch(/marker/i);

  const everyRow = async () => {
    const tables = await app.dataSource.query(
      "SELECT tablename FROM pg_tables WHERE schemaname = 'mnemosyne'",
    );
    const rows = tables.map(({ tablename }) => `SELECT t::text FROM mnemosyne.${tablename} t`);
    return JSON.stringify(await app.dataSource.query(rows.join(' UNION ALL ')));
  };
  await play(app, { scope, task: 'open', subjectId: 'ann' }, [failure], { question: 'MARKER' });
  expect(await everyRow()).toMatch(/marker/i);
  unwrap(await app.store.eraseSubject({ scope, subjectId: 'ann' }));
  expect(await everyRow()).not.toMatch(/marker/i);
});

it('adds at most 6,000 characters, however much there is to say', async () => {
  const app = await boot();
  const scope = newScope();
  for (const key of ['a', 'b', 'c']) {
    const nodes = Array.from({ length: 100 }, (_, index) => ({
      ...{ id: `${index}`, type: 'tool', tool: 'refund' },
      name: `${key} ${index} ${'<'.repeat(20)}`,
    }));
    const edges = nodes.slice(1).map(({ id }, index) => ({ from: `${index}`, to: id }));
    const definition = { scope, key, name: key, graph: { nodes, edges }, questions: [QUESTION] };
    unwrap(await app.memory.define(definition));
  }

  const run = app.agent.run({ scope });
  const prompt = await run.begin({ question: QUESTION, tools: TOOLS });
  run.end({ status: 'aborted' });
  expect(prompt.length).toBeGreaterThan(3_500);
  expect(prompt.length).toBeLessThanOrEqual(6_000);
  expect(prompt).toMatch('More steps follow');
  expect(run.shown).toMatchObject([{ procedures: { length: 1 } }]);
});

it("keeps the operator's guidance the same through a turn, while the rest changes", async () => {
  const app = await boot();
  const scope = newScope();
  await play(app, { scope }, ['find_order', 'refund']);
  const graph = graphOf('find_order', 'refund');
  unwrap(await app.memory.define({ scope, key: 'k', name: 'Pay', graph, questions: [QUESTION] }));
  unwrap(await app.memory.addLesson({ scope, tool: 'refund', text: 'Use the card that paid.' }));

  const { prompts } = await converse(app, { scope }, [[QUESTION, 'find_order', 'refund']]);
  const [guidance] = prompts[0].split('\n<memory>');
  expect(guidance).toMatch(/"Pay".*the card that paid/s);
  expect(prompts).toEqual([
    expect.stringContaining('called find_order'),
    expect.stringContaining('called refund'),
    guidance,
  ]);
  expect(prompts.every((prompt) => prompt.startsWith(guidance))).toBe(true);
});
