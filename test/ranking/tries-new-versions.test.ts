import { describe, expect, it } from '@jest/globals';
import { seededRandom } from '../support/fixtures.js';
import { deskOf, useAxisApp } from './desk.js';

const app = useAxisApp();
const question = 'refund my order';

/** A parent with this record, and a version of it that worked once for another phrasing. */
async function deskWithVersion(parentOutcomes) {
  const desk = deskOf(app);
  await desk.run('parent', question, parentOutcomes);
  await desk.run('version', 'i want money back', 's', 'parent');
  return desk;
}

function luck(seed, chances) {
  const random = seededRandom(seed);
  return (tool) => random() < chances[tool];
}

const count = (ran, tool) => ran.filter((name) => name === tool).length;

describe('a new version', () => {
  it('is offered in place of its parent, for the phrasings that the parent learned', async () => {
    const desk = await deskWithVersion('s'.repeat(100));
    const matches = await desk.recall(question);
    expect(matches).toHaveLength(1);
    expect(matches[0]).toMatchObject({
      reasonlet: { version: '1.1' },
      evidence: { onTrial: true },
    });
  });

  it('gets a second chance, but no third', async () => {
    const desk = await deskWithVersion('s'.repeat(30));
    const ran = await desk.follow(question, 5, (tool) => tool === 'parent');
    expect(ran).toEqual(['version', 'version', 'parent', 'parent', 'parent']);
  });

  it('is tried even when a sibling has outdone their parent', async () => {
    const desk = await deskWithVersion('sfsfs'.repeat(4));
    await desk.run('version', question, 's'.repeat(30));
    await desk.run('sibling', question, 's', 'parent');
    expect(await desk.offered(question)).toEqual(['sibling']);
  });

  it.each([1, 2, 3])('takes over when it does better (seed %i)', async (seed) => {
    const desk = await deskWithVersion('sfsfs'.repeat(8));
    const ran = await desk.follow(question, 50, luck(seed, { parent: 0.6, version: 0.95 }));
    expect(ran.slice(-20)).toEqual(Array(20).fill('version'));
    expect((await desk.recall(question))[0].evidence.onTrial).toBe(false);
  });

  it.each([1, 2, 3])(
    'stops being offered within 20 runs when it does worse (seed %i)',
    async (seed) => {
      const desk = await deskWithVersion('sssssssssf'.repeat(4) + 's');
      const ran = await desk.follow(question, 60, luck(seed, { parent: 0.9, version: 0.5 }));
      expect(count(ran.slice(0, 20), 'version')).toBeGreaterThan(0);
      expect(count(ran.slice(20), 'version')).toBe(0);
    },
  );
});
