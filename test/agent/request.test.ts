import { describe, expect, it, jest } from '@jest/globals';
import { newScope, wordEmbedder } from '../support/fixtures.js';
import { cuesIn, play, proceduresIn, QUESTION, stepsOf, useReplicas } from './agent-app.js';

const boot = useReplicas();
const outcome = { success: true };
const PARCEL = 'where has that parcel gone';

/** Plays turns of `[message, ...steps]`, and gives what each was shown. */
const WAYS = {
  async 'in a task'(app, scope, turns) {
    const ticket = { scope, task: newScope() };
    const prompts = [];
    for (const [question, ...steps] of turns) {
      prompts.push((await play(app, ticket, steps, { question })).prompt);
    }
    await app.agent.finishTask({ ...ticket, outcome });
    return prompts;
  },
  async 'with its history'(app, scope, turns) {
    const [history, prompts] = [[], []];
    for (const [question, ...steps] of turns) {
      prompts.push((await play(app, { scope }, steps, { question, history })).prompt);
      history.push({ question, steps: stepsOf(...steps) });
    }
    return prompts;
  },
};

/** An application, and a function that gives the texts that it has embedded. */
async function bootCounting(options = {}) {
  const embedder = wordEmbedder();
  const embed = jest.spyOn(embedder, 'embed');
  const app = await boot(options, { embedder, ranking: { unrelatedSimilarity: 0 } });
  return [app, () => embed.mock.calls.flatMap(([texts]) => texts)];
}

describe.each(Object.entries(WAYS))('a conversation %s', (_, talk) => {
  it('is recalled and learned by what was asked, and not by its greeting or its yes', async () => {
    const app = await boot();
    const scope = newScope();
    const about = (request, tool) => [['hi'], [request], ['yes please', tool], ['Thanks, bye!']];
    await talk(app, scope, about(QUESTION, 'refund'));
    expect((await talk(app, scope, about(PARCEL, 'track_parcel'))).join()).not.toContain('refund');
    expect(await cuesIn(app, scope)).toEqual([QUESTION, PARCEL]);
    const prompts = await talk(app, scope, about(QUESTION, 'refund'));
    const advised = prompts.map((prompt) => prompt?.includes('refund'));
    expect(advised).toEqual([undefined, true, true, undefined]);
  });

  it('keeps a reply in an unknown language beside what it replies to', async () => {
    const app = await boot();
    const scope = newScope();
    await talk(app, scope, [['ngicela imali yami'], ['yebo', 'refund']]);
    expect(await cuesIn(app, scope)).toContain('yebo\nngicela imali yami');
  });

  it('puts the newest message first, and keeps the opening of a long conversation', async () => {
    const app = await boot();
    const scope = newScope();
    const chatter = Array.from({ length: 12 }, (_, index) => [`detail ${index} `.repeat(10)]);
    await talk(app, scope, [[QUESTION], ...chatter, [PARCEL, 'track_parcel']]);
    const [cue] = await cuesIn(app, scope);
    expect([cue.split('\n')[0], cue.split('\n').at(-1)]).toEqual([PARCEL, QUESTION]);
    expect(cue.length).toBeLessThanOrEqual(500);
  });

  it('embeds each turn once, for its recall and its capture', async () => {
    const [app, embedded] = await bootCounting();
    const scope = newScope();
    await talk(app, scope, [[QUESTION], ['the blue one', 'refund']]);
    const request = `the blue one\n${QUESTION}`;
    expect(embedded()).toEqual([QUESTION, request]);
    expect((await play(app, { scope }, [], { question: request })).prompt).toContain('refund');
  });

  it.each([true, false])(
    'does not embed a request that has not changed, with automatic recall %s',
    async (automatic) => {
      const [app, embedded] = await bootCounting({ recall: { automatic } });
      const scope = newScope();
      await talk(app, scope, [
        [QUESTION, 'find_order'],
        ['yes', 'refund'],
        [QUESTION],
        ['Thanks!'],
      ]);
      expect(embedded()).toEqual([QUESTION]);
      expect(await cuesIn(app, scope)).toContain(QUESTION);
    },
  );
});

describe("without a task, a request's vector", () => {
  const ask = (app, input) => play(app, input, [], { question: QUESTION });
  const confirm = (app, input, steps = []) =>
    play(app, input, steps, { question: 'yes', history: [{ question: QUESTION }] });

  it('serves no other scope, subject, new conversation or application', async () => {
    const [[app, embedded], [other, embeddedByOther]] = [
      await bootCounting(),
      await bootCounting(),
    ];
    const input = { scope: newScope(), subjectId: 'ann' };
    await ask(app, input);
    await confirm(app, input);
    expect(embedded()).toHaveLength(1);
    await confirm(app, { ...input, scope: newScope() });
    await confirm(app, { ...input, subjectId: 'bob' });
    await ask(app, input);
    await confirm(other, input);
    expect([embedded().length, embeddedByOther().length]).toEqual([4, 1]);
  });

  it('is not stored after an erase of its subject', async () => {
    const [app] = await bootCounting();
    const input = { scope: newScope(), subjectId: 'ann' };
    await ask(app, input);
    await app.store.eraseSubject(input);
    expect((await confirm(app, input, ['refund'])).reason).toBe('no_question');
    expect(await cuesIn(app, input.scope)).toEqual([]);
  });

  it('is forgotten after a thousand later ones', async () => {
    const [app, embedded] = await bootCounting();
    const scope = newScope();
    for (let n = 0; n <= 1_000; n++) await ask(app, { scope, subjectId: `${n}` });
    await confirm(app, { scope, subjectId: '1' });
    expect(embedded()).toHaveLength(1_001);
    await confirm(app, { scope, subjectId: '0' });
    expect(embedded()).toHaveLength(1_002);
  });
});

it('learns nothing under small talk alone, in any of its languages', async () => {
  const app = await boot();
  const scope = newScope();
  const messages = ['Hiii!', 'Yes, go ahead.', 'OK 👍', '👍', '2', 'Sí, por favor', 'Ja, bitte'];
  for (const question of [
    ...messages,
    'Oui, merci',
    'Да',
    '好的，谢谢',
    'はい、お願いします',
    'نعم',
  ]) {
    const { reason } = await play(app, { scope }, ['refund'], { question });
    expect([question, reason]).toEqual([question, 'no_question']);
  }
  for (const question of ['refund', 'OK, cancel it', 'my bill', 'hi, reset please', '退款']) {
    const { status } = await play(app, { scope }, ['refund'], { question });
    expect([question, status]).toEqual([question, 'stored']);
  }
});

it.each([undefined, 'T-1'])("goes by the host's own question, with the task %s", async (task) => {
  const app = await boot();
  const scope = newScope();
  const input = { scope, task, question: `${QUESTION} 4111 1111 1111 1111` };
  await play(app, input, ['refund'], { question: PARCEL });
  if (task) await app.agent.finishTask({ scope, task, outcome });
  expect(await cuesIn(app, scope)).toEqual([`${QUESTION} [redacted]`]);
  expect((await play(app, input, [], { question: 'hi' })).prompt).toContain('refund');
});

describe('without a task, the earlier steps', () => {
  const lookUp = { tool: 'find_order', input: {}, output: { id: 'B-2002' } };
  const history = [{ question: QUESTION, steps: [[lookUp]] }, { question: 'the blue one' }];
  const refund = (orderId) => ({ tool: 'refund', input: { orderId } });

  it.each([
    ['count if a call uses their result', history, 'to the card', 'B-2002', 'find_order refund'],
    ['count after a yes', history.slice(0, 1), 'Yes, to the card', 'C-3003', 'find_order refund'],
    ['do not count once the user has moved on', history, 'now another', 'C-3003', 'refund'],
  ])('%s', async (_, history, question, orderId, tools) => {
    const app = await boot();
    const scope = newScope();
    await play(app, { scope }, [refund(orderId)], { question, history });
    expect(await proceduresIn(app, scope)).toMatchObject([{ tools }]);
  });

  it('count if they begin a procedure that was shown', async () => {
    const app = await boot();
    const scope = newScope();
    await play(app, { scope }, ['find_order', 'refund']);
    await play(app, { scope }, [refund('C-3003')], { history: history.slice(0, 1) });
    expect(await proceduresIn(app, scope)).toMatchObject([{ tools: 'find_order refund', runs: 2 }]);
  });
});
