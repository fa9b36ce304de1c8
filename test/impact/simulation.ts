import { toImpact } from '../../lib/model/impact/report.js';
import { DRAW_BUCKETS, GROUPS } from '../../lib/model/run-record.js';
import { seededRandom } from '../support/fixtures.js';

// Thousands of reports would be too slow through a database, so this adds up the runs itself.

const WEEK_MS = 7 * 24 * 3_600_000;

/** Keeps the sums over buckets up to date as values arrive. */
function newMeasure() {
  const buckets = new Map();
  const sums = { n: 0, y: 0, nn: 0, ny: 0, yy: 0 };
  function add(bucket, value) {
    const [n, y] = buckets.get(bucket) ?? [0, 0];
    buckets.set(bucket, [n + 1, y + value]);
    sums.n++;
    sums.y += value;
    sums.nn += 2 * n + 1;
    sums.ny += (n + 1) * (y + value) - n * y;
    sums.yy += (y + value) ** 2 - y ** 2;
  }
  return { sums, add };
}

/** Runs of an agent under a holdout, and the report on them so far. */
export class Experiment {
  week = 0;
  private readonly strata = new Map();

  constructor(
    readonly random,
    private readonly toReport = toImpact,
  ) {}

  /** A subject, task or run that is drawn once. */
  draw(holdout = 0.5) {
    const group = GROUPS[Number(this.random() < holdout)];
    return { group, holdout, bucket: Math.floor(this.random() * DRAW_BUCKETS) };
  }

  /** `success` is undefined for a run without a verdict. `cost` stands for every other figure. */
  add({ group, holdout, bucket }, success, cost?) {
    for (const week of [undefined, this.week]) {
      const { judged, atLeast, atMost, costs } = this.stratum(week, group, holdout);
      atLeast.add(bucket, Number(success ?? false));
      atMost.add(bucket, Number(success ?? true));
      if (success !== undefined) judged.add(bucket, Number(success));
      if (cost !== undefined) costs.add(bucket, cost);
    }
  }

  /** Adds runs with a draw each. */
  run(runs, { holdout = 0.5, rate, gain = 0, noVerdict = 0 }) {
    for (let index = 0; index < runs; index++) {
      const draw = this.draw(holdout);
      const success = this.random() < rate + (draw.group === 'withMemory' ? gain : 0);
      this.add(draw, noVerdict && this.random() < noVerdict ? undefined : success);
    }
    return this;
  }

  /** Adds exactly these runs to a group, each in a bucket of its own. */
  given(group, succeeded, runs, holdout = 0.5) {
    for (let bucket = 0; bucket < runs; bucket++) {
      this.add({ group, holdout, bucket }, bucket < succeeded);
    }
    return this;
  }

  report() {
    return this.toReport([...this.strata.values()].map(toTotals));
  }

  private stratum(week, group, holdout) {
    const key = ((week ?? -1) + 1) * 4 + (group === 'without' ? 2 : 0) + holdout;
    if (!this.strata.has(key)) {
      const [judged, atLeast, atMost, costs] = Array.from({ length: 4 }, newMeasure);
      this.strata.set(key, { week, group, holdout, judged, atLeast, atMost, costs });
    }
    return this.strata.get(key);
  }
}

const toTotals = ({ week, group, holdout, judged, atLeast, atMost, costs }) => ({
  week: week === undefined ? undefined : new Date(week * WEEK_MS),
  group,
  holdout,
  runs: atLeast.sums.n,
  errored: 0,
  adviceGiven: 0,
  adviceFollowed: 0,
  successRate: judged.sums,
  successAtLeast: atLeast.sums,
  successAtMost: atMost.sums,
  toolCalls: costs.sums,
  toolErrors: costs.sums,
  modelCalls: costs.sums,
  prefetchedCalls: costs.sums,
  heldCalls: costs.sums,
  tokens: costs.sums,
  durationMs: costs.sums,
});

/** The share of seeded experiments for which `isCounted` holds. */
export function shareOf(experiments, seed, isCounted, toReport = toImpact) {
  const random = seededRandom(seed);
  let counted = 0;
  for (let index = 0; index < experiments; index++) {
    if (isCounted(new Experiment(random, toReport))) counted++;
  }
  return counted / experiments;
}

const hasVerdict = ({ verdict }) => verdict !== 'unclear';
const misses = (interval, truth) => interval && (interval.low > truth || interval.high < truth);

/** Whether any of 70 daily reports is wrong. `start` gives what adds a day's runs. */
const daily =
  (start, isWrong = hasVerdict) =>
  (experiment) => {
    const addDay = start(experiment);
    for (let day = 0; day < 70; day++) {
      addDay(day);
      if (isWrong(experiment.report())) return true;
    }
    return false;
  };

const steady = (runs, options) => (experiment) => () => experiment.run(runs, options);

/** One subject in five mostly fails, a few make most of the runs, and all keep coming back. */
const returning = (count, holdoutOn) => (experiment) => {
  const { random } = experiment;
  const subjects = Array.from({ length: count }, () => ({
    rate: random() < 0.2 ? 0.3 : 0.95,
    draws: {},
  }));
  return (day) => {
    const holdout = holdoutOn(day);
    for (let run = 0; run < 50; run++) {
      const { rate, draws } = subjects[Math.floor(count * random() ** 3)];
      experiment.add((draws[holdout] ??= experiment.draw(holdout)), random() < rate);
    }
  };
};

const costs = (holdout, costOf) =>
  daily(
    (experiment) => () => {
      for (let run = 0; run < 50; run++) {
        experiment.add(experiment.draw(holdout), true, costOf(experiment.random));
      }
    },
    ({ difference }) => misses(difference.tokens, 0),
  );

const covering = (options) =>
  daily(steady(50, options), ({ difference }) => misses(difference.successRate, options.gain));

/** Experiments that count if one of their daily reports claims what is not so. */
export const FALSE_CLAIMS = {
  '50 runs a day': daily(steady(50, { rate: 0.8 })),
  '1 run a day': daily(steady(1, { rate: 0.5 })),
  '5 runs a day, holdout 0.1': daily(steady(5, { rate: 0.8, holdout: 0.1 })),
  '97% succeed, holdout 0.1': daily(steady(50, { rate: 0.97, holdout: 0.1 })),
  '1% succeed, holdout 0.02': daily(steady(50, { rate: 0.01, holdout: 0.02 })),
  '10 subjects': daily(returning(10, () => 0.5)),
  '300 subjects, holdout 0.1': daily(returning(300, () => 0.1)),
  '300 subjects, holdout changed twice': daily(
    returning(300, (day) => (day < 20 || day > 50 ? 0.5 : 0.1)),
  ),
  'holdout lowered as the agent improves': daily(
    (experiment) => (day) =>
      experiment.run(50, day < 20 ? { rate: 0.4 } : { rate: 0.9, holdout: 0.1 }),
  ),
  'advised runs that would fail break off': daily((experiment) => () => {
    for (let run = 0; run < 50; run++) {
      const [draw, luck] = [experiment.draw(), experiment.random()];
      experiment.add(draw, draw.group === 'withMemory' && luck > 0.75 ? undefined : luck < 0.81);
    }
  }),
  'a verdict for the period or any week': daily(
    (experiment) => (day) => {
      experiment.week = Math.floor(day / 7);
      experiment.run(50, { rate: 0.8 });
    },
    (report) => [report, ...report.weeks].some(hasVerdict),
  ),
  'the interval misses a gain of 20 points': covering({ rate: 0.6, gain: 0.2 }),
  'the interval misses 100% against 97%': covering({ rate: 0.97, gain: 0.03, holdout: 0.1 }),
  'a difference in long-tailed costs': costs(0.1, (random) => Math.log(1 - random()) ** 2),
  'a difference in rare errors': costs(0.1, (random) => Number(random() < 0.02)),
};

/** Reads `runsNeeded` after `start`, makes that many runs, and counts if the verdict is right. */
const promised =
  (start, options, more = (experiment, runs) => experiment.run(runs, options)) =>
  (experiment) => {
    start(experiment, options);
    let { runsNeeded, summary } = experiment.report();
    while (summary.includes('nothing to compare')) {
      ({ runsNeeded, summary } = more(experiment, 1).report());
    }
    const { verdict } = more(experiment, runsNeeded ?? 0).report();
    return verdict === (options.gain > 0 ? 'helps' : 'hurts');
  };

const after = (runs) => (experiment, options) => experiment.run(runs, options);
const each = (succeeded, runs) => (experiment) =>
  experiment.given('withMemory', succeeded, runs).given('without', succeeded, runs);

/** Subjects who differ, with five runs each. */
function inFives(experiment, runs) {
  for (let made = 0; made < runs; made += 5) {
    const draw = experiment.draw();
    const rate = (experiment.random() < 0.2 ? 0.3 : 0.9) + (draw.group === 'without' ? 0 : 0.05);
    for (let run = 0; run < 5; run++) experiment.add(draw, experiment.random() < rate);
  }
  return experiment;
}

/** Experiments with a difference of five points, which count if `runsNeeded` runs find it. */
export const PROMISES = {
  'after 200 runs at 70%': promised(after(200), { rate: 0.7, gain: 0.05 }),
  'after 2,000 runs at 80%': promised(after(2_000), { rate: 0.8, gain: -0.05 }),
  'after 10 runs at 80%, holdout 0.1': promised(after(10), { rate: 0.8, gain: 0.05, holdout: 0.1 }),
  'after 200 runs at 92%, holdout 0.1': promised(after(200), {
    rate: 0.92,
    gain: 0.05,
    holdout: 0.1,
  }),
  'after 80 of 80 in each group': promised(each(80, 80), { rate: 1, gain: -0.05 }),
  'after 0 of 80 in each group': promised(each(0, 80), { rate: 0, gain: 0.05 }),
  'with five runs to a subject': promised((it) => inFives(it, 500), { gain: 0.05 }, inFives),
  'with 1% lacking a verdict': promised(after(1_000), { rate: 0.8, gain: 0.05, noVerdict: 0.01 }),
  'after the holdout is lowered': promised(
    (experiment, options) => experiment.run(500, { ...options, holdout: 0.5 }).run(50, options),
    { rate: 0.85, gain: 0.05, holdout: 0.1 },
  ),
};
