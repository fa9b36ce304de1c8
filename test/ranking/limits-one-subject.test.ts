import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { deskOf, toolOf, useAxisApp, variationsOf } from './desk.js';

const app = useAxisApp();
const question = 'refund my order';

async function runByMany(desk, tool, outcomes) {
  for (const [n, outcome] of [...outcomes].entries()) {
    await desk.as(`customer ${n}`).run(tool, question, outcome);
  }
}

async function cuesOf({ scope }, subjectId) {
  const [{ count }] = await app.dataSource.query(
    'SELECT count(*)::integer FROM mnemosyne.cues WHERE (scope, subject_id) = ($1, $2)',
    [scope, subjectId],
  );
  return count;
}

/** Phrasings with nothing in common, none of which would be the first to make room. */
const oddPhrasings = (count) => Array.from({ length: count }, (_, n) => `odd${n}`);

describe("one subject's runs", () => {
  it('cannot break a procedure that works for others', async () => {
    const desk = deskOf(app);
    await runByMany(desk, 'refund', 'ssssss');
    await desk.as('mallory').run('refund', question, 'f'.repeat(40));

    expect(await desk.recall(question)).toMatchObject([
      { evidence: { runs: 46, recentRuns: 9, recentFailures: 3 } },
    ]);
  });

  it('cannot keep up a procedure that fails for others, even if they came first', async () => {
    const desk = deskOf(app);
    await desk.as('mallory').run('refund', question, 's'.repeat(30));
    await runByMany(desk, 'refund', 'f'.repeat(17));
    await desk.as('mallory').run('refund', question, 's'.repeat(30));

    expect(await desk.offered(question)).toEqual([]);
  });

  it('weigh no more than their latest three, from the first run of somebody else', async () => {
    async function scoreAfter(theirs) {
      const desk = deskOf(app);
      const early = await desk.as('mallory').run('refund', question);
      await desk.as('mallory').run('refund', question, theirs);
      await desk.as('ada').run('refund', question, 'f');
      await desk.judge(early, false);
      const [{ score, evidence }] = await desk.recall(question);
      expect(evidence).toMatchObject({ recentRuns: 4, recentFailures: 1 });
      return score.reliability;
    }

    expect(await scoreAfter('s'.repeat(15))).toBeCloseTo(await scoreAfter('sss'));
  });

  it('count in full where nobody else has run the procedure', async () => {
    const desk = deskOf(app).as('ada');
    await desk.run('refund', question, 's'.repeat(16) + 'ffff');
    expect((await desk.recall(question))[0].evidence.recentRuns).toBe(20);

    await desk.run('refund', question, 'ffff');
    expect(await desk.offered(question)).toEqual([]);
  });

  it('do not put a path of their own before the one that others take', async () => {
    const desk = deskOf(app);
    await runByMany(desk, 'refund', 'sssfs');
    for (const phrasing of [question, ...variationsOf(`${question} today`, 60)]) {
      await desk.as('mallory').run('detour', phrasing);
    }

    expect((await desk.offered(question))[0]).toBe('refund');
    expect(await desk.offered(`${question} today`)).toContain('refund');
  });

  it('rank lower only beside a procedure of others that fits about as well', async () => {
    const desk = deskOf(app);
    for (const name of 'abc') await desk.as(name).run('reset', 'i cannot open my account');
    await desk.as('ada').run('close', 'please close my account');
    const ranked = async (question) =>
      (await desk.recall(question)).map((match) => [toolOf(match), match.evidence.unconfirmed]);

    expect(await ranked('i must close my account')).toEqual([
      ['close', false],
      ['reset', false],
    ]);
    expect(await ranked('please i cannot find my account')).toEqual([
      ['reset', false],
      ['close', true],
    ]);
  });

  it('stay limited through feedback, an export and an erase', async () => {
    const desk = deskOf(app);
    const first = await desk.as('ada').run('refund', question);
    await desk.as('mallory').run('refund', question, 'f'.repeat(25));
    await desk.as('grace').run('refund', question, 'ss');

    const copy = deskOf(app);
    await desk.judge(first, false);
    const source = unwrap(await app.store.exportScope({ scope: desk.scope }));
    unwrap(await app.store.importScope({ scope: copy.scope, source }));
    const recent = async () => (await copy.recall(question))[0].evidence;
    expect(await recent()).toMatchObject({ recentRuns: 6, recentFailures: 4 });

    unwrap(await app.store.eraseSubject({ scope: copy.scope, subjectId: 'mallory' }));
    expect(await recent()).toMatchObject({ recentRuns: 3, recentFailures: 1 });
  });
});

describe("one subject's phrasings", () => {
  async function teach(desk, phrasings) {
    for (const phrasing of phrasings) await desk.run('refund', phrasing);
  }

  it('outnumber those of others by no more than eight', async () => {
    const desk = deskOf(app);
    await teach(desk.as('ada'), variationsOf(question, 5));
    await teach(desk.as('mallory'), oddPhrasings(30));
    expect([await cuesOf(desk, 'ada'), await cuesOf(desk, 'mallory')]).toEqual([5, 13]);
  });

  it('may fill a procedure, and then make room for the phrasings of others', async () => {
    const desk = deskOf(app);
    await teach(desk.as('mallory'), oddPhrasings(130));
    expect(await cuesOf(desk, 'mallory')).toBe(128);

    await teach(desk.as('ada'), variationsOf(question, 20));
    await teach(desk.as('mallory'), ['one more', 'and another']);
    expect([await cuesOf(desk, 'ada'), await cuesOf(desk, 'mallory')]).toEqual([20, 108]);
  });
});
