import { describe, expect, it } from '@jest/globals';
import { payloadCodec } from '../support/codec.js';
import { deskOf, useAxisApp, variationsOf } from './desk.js';

const app = useAxisApp();

async function teach(desk, tool, questions) {
  for (const question of questions) await desk.run(tool, question);
}

describe('a question that is word for word a cue', () => {
  const question = 'please refund my order because it came late and broken';

  it('finds a newcomer before a veteran whose many cues blend to nearly the same', async () => {
    const desk = deskOf(app);
    await teach(desk, 'veteran', variationsOf(question, 64));
    await desk.run('veteran', `${question} w0`, 's'.repeat(100));
    await desk.run('newcomer', question, 'sfsfs');

    const [first, second] = await desk.recall(question);
    expect(first.reasonlet.id).toBe(desk.ids.newcomer);
    expect(second.score.relevance + second.score.reliability).toBeGreaterThan(
      first.score.relevance + first.score.reliability,
    );
  });

  it('finds a procedure whose other cues are about something else', async () => {
    const desk = deskOf(app);
    await teach(desk, 'broad', [question, ...variationsOf('reset password', 20)]);
    await teach(desk, 'narrow', variationsOf(question, 5));
    expect(await desk.offered(question)).toEqual(['broad', 'narrow']);
  });

  it('finds the better of two rivals that both hold it', async () => {
    const desk = deskOf(app);
    await teach(desk, 'worse', [question, ...variationsOf(question, 5)]);
    await desk.run('worse', question, 'fsfs');
    await desk.run('better', question, 'sss');
    expect(await desk.offered(question)).toEqual(['better', 'worse']);
  });

  it('gives no bonus to a procedure that mostly fails', async () => {
    const desk = deskOf(app);
    await desk.run('flaky', question, 'ffsfs'.repeat(6));
    await desk.run('steady', `${question} w0`, 'sss');

    const [first, second] = await desk.recall(question);
    expect(first.reasonlet.id).toBe(desk.ids.steady);
    expect(second.score.wordForWord).toBe(0);
  });
});

describe('cues', () => {
  it('lead two unrelated questions to the steps that solved both', async () => {
    const desk = deskOf(app);
    await desk.run('escalate', 'my account was hacked');
    await desk.run('escalate', 'courier damaged our fence');
    await teach(desk, 'unlock', variationsOf('my account locked', 3));

    expect((await desk.offered('help my account was hacked'))[0]).toBe('escalate');
    expect(await desk.offered('your courier damaged our fence')).toEqual(['escalate']);
  });

  it('count for more when several agree on the question', async () => {
    const desk = deskOf(app);
    await teach(desk, 'refund', variationsOf('refund my order', 5));
    await desk.run('track', 'refund my order status');

    const [first, second] = await desk.recall('refund my order today');
    expect(first.reasonlet.id).toBe(desk.ids.refund);
    expect(first.score.nearestCue).toBeCloseTo(second.score.nearestCue, 5);
    expect(first.score.similarity).toBeGreaterThan(second.score.similarity + 0.05);
  });

  it('let one close cue beat many that are further off', async () => {
    const desk = deskOf(app);
    await teach(desk, 'popular', variationsOf('cancel my', 30));
    await desk.run('new', 'cancel my gym membership');
    expect((await desk.offered('cancel my membership'))[0]).toBe('new');
  });

  it('are still learned at the limit, and outlast more of the same', async () => {
    const desk = deskOf(app);
    const usual = variationsOf('refund my order', 140);
    await teach(desk, 'refund', usual.slice(0, 70));
    expect(await desk.offered('i want money back')).toEqual([]);

    await teach(desk, 'refund', ['i want money back now', ...usual.slice(70)]);
    expect(await desk.offered('i want money back')).toEqual(['refund']);
  });
});

describe('the cut-off', () => {
  it('gives nothing for a question that is far from every cue', async () => {
    const desk = deskOf(app);
    await desk.run('refund', 'refund my order');
    expect(await desk.offered('change my delivery address')).toEqual([]);
    expect(await desk.offered('change my delivery address', { minSimilarity: 0.2 })).toEqual([
      'refund',
    ]);
  });

  it('asks more by default of a procedure with many cues than of one with few', async () => {
    const desk = deskOf(app);
    await desk.run('few', 'refund my late order');
    await teach(desk, 'many', ['refund my late order', ...variationsOf('reset password', 63)]);
    const question = 'refund my order since it never came';

    expect(await desk.offered(question)).toEqual(['few']);
    expect((await desk.offered(question, { minSimilarity: 0.55 })).sort()).toEqual(['few', 'many']);
  });

  it('asks more of a procedure whose cues are much alike than of one whose cues vary', async () => {
    const cutOffAmong = async (others) => {
      const desk = deskOf(app);
      await teach(desk, 'refund', ['refund my late order', ...others]);
      const [{ score }] = await desk.recall('refund my late order');
      return score.cutOff;
    };
    const alike = await cutOffAmong(variationsOf('refund my order', 30));
    const varied = await cutOffAmong(variationsOf('order', 30));
    expect(alike).toBeGreaterThan(varied + 0.03);
  });

  it('applies to the similarity that a match shows', async () => {
    const desk = deskOf(app);
    await teach(desk, 'refund', variationsOf('refund my order', 5));
    const question = 'refund my order today';
    const [{ score }] = await desk.recall(question);

    expect(await desk.offered(question, { minSimilarity: score.similarity })).toEqual(['refund']);
    expect(await desk.offered(question, { minSimilarity: score.similarity + 0.001 })).toEqual([]);
  });
});

describe('a score', () => {
  it('is the sum of its parts, and matches come in its order', async () => {
    const desk = deskOf(app);
    await teach(desk, 'refund', variationsOf('refund my order', 3));
    await desk.run('voucher', 'refund my late order', 'sfsff');
    await desk.run('direct', 'refund my order today');

    const scores = (await desk.recall('refund my order today')).map(({ score }) => score);
    expect(scores).toHaveLength(3);
    expect(scores).toEqual(scores.toSorted((a, b) => b.total - a.total));
    for (const { total, relevance, fit, contrast, reliability, wordForWord } of scores) {
      expect(relevance).toBe(fit + contrast);
      expect(total).toBe(relevance + reliability + wordForWord);
    }
  });

  it('tells a near miss what it lacked', async () => {
    const desk = deskOf(app);
    await desk.run('refund', 'refund my order');
    const [{ score }] = await desk.recall('change my delivery address', { minSimilarity: -1 });
    expect(score.similarity).toBeLessThan(score.cutOff);
  });
});

describe('cues that a payload codec encoded', () => {
  const encoded = useAxisApp({ payloadCodec: { ...payloadCodec, decode: () => Promise.reject() } });

  it('are ranked by their vectors, and never decoded', async () => {
    const desk = deskOf(encoded);
    await teach(desk, 'refund', variationsOf('refund my order', 3));
    await desk.run('track', 'track my parcel');

    expect((await desk.offered('refund my parcel order'))[0]).toBe('refund');
    expect((await desk.recall('track my parcel'))[0].score.wordForWord).toBeGreaterThan(0);
  });
});
