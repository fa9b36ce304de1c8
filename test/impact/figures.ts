// Prints the figures of docs/impact.md: node --import tsx test/impact/figures.ts
import { seededRandom } from '../support/fixtures.js';
import { Experiment, FALSE_CLAIMS, PROMISES, shareOf } from './simulation.js';

const EXPERIMENTS = 1_000;

function printShares(title, cases) {
  console.log(title);
  for (const [name, isCounted] of Object.entries(cases)) {
    console.log(`  ${name}: ${(100 * shareOf(EXPERIMENTS, name, isCounted)).toFixed(1)}%`);
  }
}

/** Reads the report whenever the runs have grown by 5%. */
function runsUntilVerdict(experiment, options) {
  for (let runs = 0; ;) {
    const more = Math.max(10, Math.round(runs / 20));
    runs += more;
    if (experiment.run(more, options).report().verdict === 'helps') return runs;
  }
}

/** For a z-test that is read once, at 5%, and finds the gain four times in five. */
function runsOfFixedTest({ rate, gain, holdout = 0.5 }) {
  const variance = (share) => share * (1 - share);
  const perRun = variance(rate) / holdout + variance(rate + gain) / (1 - holdout);
  return Math.round(perRun * ((1.96 + 0.8416) / gain) ** 2);
}

printShares('False claims', FALSE_CLAIMS);
printShares('runsNeeded was enough', PROMISES);

console.log('Runs until a verdict');
for (const options of [
  { rate: 0.7, gain: 0.2 },
  { rate: 0.7, gain: 0.1 },
  { rate: 0.7, gain: 0.05 },
  { rate: 0.7, gain: 0.1, holdout: 0.1 },
  { rate: 0.7, gain: 0.1, noVerdict: 0.02 },
]) {
  const random = seededRandom(JSON.stringify(options));
  const runs = Array.from({ length: EXPERIMENTS }, () =>
    runsUntilVerdict(new Experiment(random), options),
  ).sort((a, b) => a - b);
  const [half, fourInFive] = [0.5, 0.8].map((share) => runs[share * EXPERIMENTS]);
  console.log(options, { half, fourInFive, fixedTest: runsOfFixedTest(options) });
}
