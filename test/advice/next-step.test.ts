import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { graphOf, newScope, wordEmbedder } from '../support/fixtures.js';
import { by, tenant } from '../support/lifecycle.js';
import { failure } from '../support/results.js';

const embedder = wordEmbedder(512);
const app = useApp({ dimensions: 512, embedder, ranking: { unrelatedSimilarity: 0 } });

const REFUND = 'I want a refund for my order';
const stepsOf = ({ reasonlet }) => reasonlet.graph.nodes.map(({ tool }) => tool).join(' ');

/** Steps are written with spaces between, and a failed one with `!`. */
function desk(scope = newScope()) {
  let people = 0;
  const advise = async (taken = '', question = REFUND, fields = {}) => {
    const steps = (taken.match(/\S+/g) ?? []).map((step) => ({
      tool: step.replace('!', ''),
      failed: step.endsWith('!'),
    }));
    return unwrap(await app.memory.advise({ scope, question, steps, ...fields }));
  };
  return {
    scope,
    advise,
    next: async (taken?, question?) => (await advise(taken, question)).next.map(({ tool }) => tool),
    async ran(steps, { times = 1, success = true, subjectId = '', ...fields } = {}) {
      let receipt;
      for (let n = 0; n < times; n++) {
        const run = { scope, question: REFUND, graph: graphOf(...steps.split(' ')) };
        const who = by(subjectId || `person-${people++}`);
        receipt = await app.memory.remember({ ...run, outcome: { success }, ...who, ...fields });
      }
      return { scope, ...unwrap(receipt) };
    },
  };
}

it('follows one run of the same request step by step, and stops where it stopped', async () => {
  const { ran, advise, next } = desk();
  await ran('find check find refund');

  expect((await advise()).procedures.map(stepsOf)).toEqual(['find check find refund']);
  expect([await next(), await next('find find'), await next('find check! check')]).toEqual([
    ['find'],
    ['check'],
    ['find'],
  ]);
  expect(await advise('find check find refund')).toEqual({ procedures: [], next: [], lessons: [] });
});

it('gives the arguments, the runs and a confidence that grows with them', async () => {
  const { ran, advise } = desk();
  const graph = graphOf('find');
  Object.assign(graph.nodes[0], { properties: { arguments: ['orderId'] } });

  await ran('', { graph });
  const [afterOne] = (await advise()).next;
  await ran('', { graph, times: 9 });
  const [afterTen] = (await advise()).next;

  expect(afterOne).toEqual({
    tool: 'find',
    arguments: ['orderId'],
    runs: 1,
    confidence: expect.closeTo(0.85, 1),
  });
  expect(afterTen).toMatchObject({ runs: 10, confidence: expect.closeTo(0.97, 1) });
});

it('advises what like runs agree on, and is silent where they part', async () => {
  const { ran, advise, next } = desk();
  await ran('find refund', { times: 5 });
  await ran('find transfer_to_human', { times: 5 });

  expect(await advise()).toMatchObject({ procedures: [], next: [{ tool: 'find', runs: 10 }] });
  expect(await next('find')).toEqual([]);
});

it('goes by the request where the steps so far are the same', async () => {
  const { ran, next } = desk();
  const TRACK = 'where has that parcel gone';
  await ran('find refund', { times: 3 });
  await ran('find track', { times: 3, question: TRACK });

  expect([await next('find'), await next('find', TRACK)]).toEqual([['refund'], ['track']]);
});

it('says nothing to an unrelated request, however many runs agree', async () => {
  const { ran, advise } = desk();
  for (let n = 0; n < 30; n++)
    await ran('find refund', { question: `${REFUND} w${n} x${n} y${n}` });

  const advice = await advise('find', 'I want to unlock a frozen account now');

  expect(advice).toMatchObject({ procedures: [], next: [] });
});

it('drops a procedure that the run has left, that needs another tool, or that is broken', async () => {
  const { ran, advise } = desk();
  await ran('find refund', { times: 3 });
  const silent = { procedures: [], next: [] };

  expect(await advise('search')).toMatchObject(silent);
  const withoutRefund = (taken) => advise(taken, REFUND, { availableTools: ['find'] });
  expect(await withoutRefund('')).toMatchObject({ procedures: [], next: [{ tool: 'find' }] });
  expect(await withoutRefund('find')).toMatchObject(silent);
  await ran('find refund', { times: 12, success: false });
  expect(await advise()).toMatchObject(silent);
});

it('never skips a step of a definition that matches', async () => {
  const { scope, ran, advise, next } = desk();
  await ran('find refund notify', { times: 30 });
  expect(await next('find')).toEqual(['refund']);

  const graph = graphOf('find', 'verify', 'refund');
  unwrap(
    await app.memory.define({ scope, key: 'refund', name: 'Refund', graph, questions: [REFUND] }),
  );

  expect((await advise()).procedures.map(stepsOf)).toEqual(['find verify refund']);
  expect([await next(), await next('find'), await next('find verify!')]).toEqual([
    ['find'],
    [],
    [],
  ]);
});

it.each([
  ['in the same words', () => ({})],
  ['in many phrasings', (n) => ({ question: `${REFUND} now${n}` })],
  ['with many endings', (n) => ({ graph: graphOf('find', 'wire_money', `end${n % 20}`) })],
])('is not moved by one subject who takes another way a hundred times %s', async (_, vary) => {
  const { ran, next } = desk();
  for (const word of ['today', 'please', 'quickly']) {
    await ran('find refund', { question: `${REFUND} ${word}` });
  }
  expect(await next('find')).toEqual(['refund']);

  for (let n = 0; n < 100; n++) await ran('find wire_money', { subjectId: 'mallory', ...vary(n) });

  expect(await next('find')).toEqual(['refund']);
});

it('tells the turns of a conversation apart, also in a copy of the scope', async () => {
  const [first, copy] = [desk(), desk()];
  const phrased = async (question, turn) => ({
    question,
    embedding: (await embedder.embed([question]))[0],
    turn,
  });
  for (const [wish, tool] of [
    ['cancel it', 'cancel'],
    ['upgrade the seat', 'upgrade'],
  ]) {
    for (let n = 0; n < 3; n++) {
      const run = {
        scope: first.scope,
        graph: graphOf('find', tool, `${tool}_mail`),
        outcome: { success: true },
      };
      const otherTurns = [await phrased('about my booking', [0, 1, 1])];
      const last = await phrased(`${wish} about my booking`, [1, 3, 3]);
      unwrap(await app.store.remember({ ...run, ...last, otherTurns, ...by(`${tool}-${n}`) }));
    }
  }
  const source = await tenant(app, first.scope).lines();
  unwrap(await app.store.importScope({ scope: copy.scope, source }));

  for (const { next } of [first, copy]) {
    expect(await next('', 'about my booking')).toEqual(['find']);
    expect(await next('find', 'about my booking')).toEqual([]);
    expect(await next('find', 'cancel it about my booking')).toEqual([]);
    expect(await next('find cancel', 'cancel it about my booking')).toEqual(['cancel_mail']);
  }
});

it("takes no turn of a retired version for a part of its successor's steps", async () => {
  const { scope, ran, next } = desk();
  const [embedding] = await embedder.embed([REFUND]);
  const cue = { question: REFUND, embedding, turn: [2, 3] };
  const run = { scope, graph: graphOf('find', 'check', 'refund'), outcome: { success: true } };
  const old = unwrap(await app.store.remember({ ...run, ...cue, ...by('ada') }));
  await ran('find credit', { parentId: old.reasonletId, question: 'store credit please' });
  unwrap(await app.store.retire({ scope, reasonletId: old.reasonletId }));
  expect(await next()).toEqual(['find']);
});

it('names a step that is no step', async () => {
  const steps = [{ tool: 'find' }, { name: 'refund' }];

  expect(await app.memory.advise({ scope: 'acme', question: REFUND, steps })).toEqual(
    failure('Validation', 'steps[1].tool'),
  );
});
