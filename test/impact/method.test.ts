import { describe, expect, it } from '@jest/globals';
import { seededRandom } from '../support/fixtures.js';
import { Experiment, FALSE_CLAIMS, PROMISES, shareOf } from './simulation.js';

/** Few, for speed. `figures.ts` runs the same cases many more times. */
const EXPERIMENTS = 40;

const newExperiment = (seed = '') => new Experiment(seededRandom(seed));
const compare = (first, ofFirst, second, ofSecond) =>
  newExperiment().given('withMemory', first, ofFirst).given('without', second, ofSecond);
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

describe('over 70 daily reports, a false claim is rare', () => {
  it.each(Object.entries(FALSE_CLAIMS))('%s', (name, isWrong) => {
    expect(shareOf(EXPERIMENTS, name, isWrong)).toBeLessThanOrEqual(0.1);
  });
});

describe('runsNeeded', () => {
  it.each(Object.entries(PROMISES))('finds five points %s', (name, isFound) => {
    expect(shareOf(EXPERIMENTS, name, isFound)).toBeGreaterThanOrEqual(0.8);
  });

  it('is not far above what is needed', () => {
    const { runsNeeded, summary } = compare(70, 100, 70, 100).report();
    expect(summary).toContain(`about ${runsNeeded!.toLocaleString('en')} more runs`);
    const halfIsEnough = (experiment) =>
      experiment.run(runsNeeded! / 2, { rate: 0.675, gain: 0.05 }).report().verdict === 'helps';
    expect(shareOf(EXPERIMENTS, 'half', halfIsEnough)).toBeLessThan(0.6);
  });

  it('is 0 once the difference is known to be under five points', () => {
    expect(newExperiment().run(20_000, { rate: 0.8 }).report()).toMatchObject({
      runsNeeded: 0,
      summary: expect.stringContaining('by less than five'),
    });
  });
});

it.each([
  [8, 8, 0, 2, 'unclear'],
  [0, 5, 5, 5, 'unclear'],
  [80, 80, 80, 80, 'unclear'],
  [27, 30, 9, 30, 'helps'],
  [600, 1_000, 700, 1_000, 'hurts'],
])('%i of %i against %i of %i: %s', (first, ofFirst, second, ofSecond, verdict) => {
  expect(compare(first, ofFirst, second, ofSecond).report().verdict).toBe(verdict);
});

describe('runs without a verdict', () => {
  function withUnjudged(experiment, group, runs) {
    for (let index = 0; index < runs; index++) {
      experiment.add({ group, holdout: 0.5, bucket: 1_023 - index }, undefined);
    }
    return experiment.report();
  }

  it('cannot turn the verdict either way', () => {
    expect(withUnjudged(compare(750, 750, 810, 1_000), 'withMemory', 250)).toMatchObject({
      verdict: 'unclear',
      runsNeeded: null,
      summary: expect.stringContaining('(25.0% with memory, 0.0% without)'),
    });
    expect(withUnjudged(compare(810, 1_000, 750, 750), 'without', 250).verdict).toBe('unclear');
  });

  it('leave a verdict that holds whatever became of them', () => {
    expect(withUnjudged(compare(800, 900, 600, 1_000), 'withMemory', 100).verdict).toBe('helps');
  });
});

it('ends an interval where the Bayes factor of a t-test is 20, by numerical integration', () => {
  const experiment = newExperiment();
  const values = Array.from({ length: 50 }, (_, index) => index);
  for (const group of ['withMemory', 'without']) {
    for (const value of values) experiment.add({ group, holdout: 0.5, bucket: value }, true, value);
  }
  const variance = (2 * mean(values.map((value) => (value - 24.5) ** 2))) / 50;
  const t = experiment.report().difference.tokens!.high / Math.sqrt(variance);

  // Student's density is a normal one averaged over the spread. Here the prior doubles its variance.
  const densityOf = (scale) => {
    const spreads = Array.from({ length: 4_000 }, (_, index) => (index + 0.5) / 1_000);
    const exponent = (spread) => (-(spread ** 2) * (49 + (t / scale) ** 2)) / 2;
    return mean(spreads.map((spread) => spread ** 49 * Math.exp(exponent(spread)))) / scale;
  };
  expect(densityOf(Math.sqrt(2)) / densityOf(1)).toBeCloseTo(20, 3);
});

it('gives no interval for a mean of a few subjects', () => {
  const experiment = newExperiment();
  for (let run = 0; run < 100; run++) {
    experiment.add({ group: 'withMemory', holdout: 0.5, bucket: 0 }, true, 1);
    experiment.add({ group: 'without', holdout: 0.5, bucket: run }, true, run);
  }
  expect(experiment.report().difference.tokens).toBeNull();
});
