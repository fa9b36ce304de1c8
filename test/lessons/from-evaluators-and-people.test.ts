import { randomUUID } from 'node:crypto';
import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { useApp } from '../support/app.js';
import { graphOf, wordEmbedder } from '../support/fixtures.js';
import { by } from '../support/lifecycle.js';
import { classroom } from './support.js';

const CHECK_FIRST = 'Check the order status before issuing a refund.';

let evaluation;
const app = useApp({ embedder: wordEmbedder(), evaluator: () => evaluation });

describe("an evaluator's lesson", () => {
  const run = (scope) => ({
    scope,
    question: 'refund it',
    graph: graphOf('find_order', 'refund', 'send_mail'),
    outcome: { success: true },
    ...by('ada'),
  });

  it('waits for review, on the tool that it names', async () => {
    const acme = classroom(app);
    evaluation = { success: false, lesson: CHECK_FIRST };
    const { reasonletId } = unwrap(await app.memory.remember(run(acme.scope)));
    expect(await acme.lessons()).toMatchObject([
      {
        origin: 'evaluator',
        status: 'pending_review',
        text: CHECK_FIRST,
        tool: 'refund',
        reasonletId,
      },
    ]);
  });

  it('also comes from an execution that is completed later', async () => {
    const acme = classroom(app);
    evaluation = { success: false, lesson: CHECK_FIRST };
    const started = await acme.start({ question: 'refund it' });
    const ending = { outcome: { success: true }, graph: graphOf('refund') };
    unwrap(await app.executions.complete({ ...started, ...ending }));
    expect(await acme.texts()).toEqual([CHECK_FIRST]);
  });

  it.each([
    [true, CHECK_FIRST, []],
    [false, ' ', []],
    [false, null, []],
    [false, 'x'.repeat(5000), ['x'.repeat(400)]],
  ])('never costs the verdict (%#)', async (success, lesson, texts) => {
    const acme = classroom(app);
    evaluation = { success, lesson };
    const { verdict } = unwrap(await app.memory.remember(run(acme.scope)));
    expect(verdict).toEqual({ success, by: 'evaluator' });
    expect(await acme.texts()).toEqual(texts);
  });

  it('adds near-duplicates up, and keeps the approved text', async () => {
    const acme = classroom(app);
    await acme.propose('ada', CHECK_FIRST);
    await acme.approve((await acme.lessons())[0]);
    await acme.propose('bo', 'Always check the order status before you issue a refund');
    await acme.propose('cy', 'Never check the order status before issuing a refund.');
    await acme.propose('di', 'Ask which card the refund should go to.');

    expect(await acme.lessons({ status: 'active' })).toMatchObject([
      { text: CHECK_FIRST, subjects: 2 },
    ]);
    expect(await acme.lessons({ status: 'pending_review' })).toHaveLength(2);
    expect(await acme.stored()).not.toContain('Always');
  });

  it('does not come back in other words once it is retired', async () => {
    const acme = classroom(app);
    await acme.propose('ada', CHECK_FIRST);
    const [lesson] = await acme.lessons();
    await acme.retire(lesson);
    await acme.propose('bo', `Please ${CHECK_FIRST}`);
    expect(await acme.lessons()).toMatchObject([{ status: 'retired' }]);
    await expect(acme.approve(lesson)).rejects.toMatchObject({ code: 'InvalidState' });
  });

  it('joins a short queue, which one subject cannot fill', async () => {
    const acme = classroom(app);
    for (const subject of ['ada', 'bo']) await acme.propose(subject, CHECK_FIRST);
    for (let n = 0; n < 6; n++) await acme.propose('eve', `spam${n}`);
    expect(await acme.lessons()).toHaveLength(4);

    for (let n = 0; n < 12; n++) await acme.propose(`subject${n}`, `idea${n}`);
    expect(await acme.texts()).toHaveLength(10);
    expect(await acme.texts()).toContain(CHECK_FIRST);
  });
});

describe("a person's lesson", () => {
  it('is active at once, and is added only once', async () => {
    const acme = classroom(app);
    const { lessonId } = await acme.add({ text: CHECK_FIRST, tool: 'refund' });
    expect(await acme.add({ text: CHECK_FIRST, tool: 'refund' })).toEqual({ lessonId });
    expect(await acme.lessons()).toMatchObject([
      { id: lessonId, origin: 'person', status: 'active' },
    ]);
  });

  it('counts the runs that were shown it, by their latest verdict', async () => {
    const acme = classroom(app);
    const { lessonId } = await acme.add({ text: CHECK_FIRST });
    const advice = { procedures: [], next: [], lessons: [lessonId] };
    const runWith = (...calls) => acme.remember('refund', { record: { steps: [], advice: calls } });
    const shown = { afterSteps: 0, shown: advice };
    await runWith(shown, shown);
    await runWith({ afterSteps: 0, withheld: advice });
    const run = await runWith(shown);
    expect((await acme.lessons())[0].shown).toEqual({ runs: 2, successes: 2, failures: 0 });

    unwrap(await app.store.recordFeedback({ ...acme.ref(run), worked: false }));
    expect((await acme.lessons())[0].shown).toEqual({ runs: 2, successes: 1, failures: 1 });
  });

  it('is listed with every version of its procedure, page by page', async () => {
    const acme = classroom(app);
    const { reasonletId } = await acme.remember('refund');
    const next = await acme.remember('refund_v2', { parentId: reasonletId });
    await acme.add({ text: 'first', reasonletId });
    await acme.add({ text: 'second', reasonletId });
    await acme.add({ text: 'elsewhere' });

    const query = { scope: acme.scope, reasonletId: next.reasonletId, limit: 1 };
    const { items, nextCursor: cursor } = unwrap(await app.store.listLessons(query));
    expect(items).toMatchObject([{ text: 'second' }]);
    expect(unwrap(await app.store.listLessons({ ...query, cursor }))).toEqual({
      items: [expect.objectContaining({ text: 'first' })],
    });
  });

  it('is refused past twenty for a tool, until one is retired', async () => {
    const acme = classroom(app);
    for (let n = 0; n < 20; n++) await acme.add({ text: `rule ${n}`, tool: 'refund' });
    const another = { text: 'one more', tool: 'refund' };
    await expect(acme.add(another)).rejects.toThrow('retire one first');
    await acme.retire((await acme.lessons())[0]);
    await acme.add(another);
    expect(await acme.lessons({ status: 'active' })).toHaveLength(20);
  });

  it('is refused past a hundred in a scope', async () => {
    const acme = classroom(app);
    for (let n = 0; n < 100; n++) await acme.add({ text: 'a rule', tool: `tool${n}` });
    await expect(acme.add({ text: 'one more' })).rejects.toThrow('the scope has 100 lessons');
    expect(await acme.lessons({ limit: 200 })).toHaveLength(100);
  });

  it('names what is wrong with its input', async () => {
    const acme = classroom(app);
    const { lessonId: id } = await classroom(app).add({ text: 'in another scope' });
    await expect(acme.add({ text: 'x'.repeat(401) })).rejects.toThrow(/^text: .* at most 400/);
    await expect(acme.add({ text: 'x', reasonletId: randomUUID() })).rejects.toThrow(
      /^reasonletId/,
    );
    await expect(acme.retire({ id })).rejects.toMatchObject({ code: 'NotFound' });
  });
});
