/** A difference with its 95% confidence interval, which holds however often it is read. */
export interface Interval {
  estimate: number;
  low: number;
  high: number;
}

/** Sums over independent clusters of runs, where a cluster has `n` values that add up to `y`. */
export interface Sums {
  n: number;
  y: number;
  nn: number;
  ny: number;
  yy: number;
}

/** Weighted sums, and the plain number of runs in them. */
export interface Sample extends Sums {
  runs: number;
}

export const NO_RUNS: Sample = { runs: 0, n: 0, y: 0, nn: 0, ny: 0, yy: 0 };

/**
 * The prior on the difference, as the number of runs that it is worth. Any value is valid. This one
 * makes the multiplier smallest, about 3, at 800 runs in two equal groups.
 */
const PRIOR_RUNS = 25;

/** Adds further clusters, each of whose values counts `weight` times. */
export function addSums(sample: Sample, more: Sums, weight = 1): Sample {
  const squared = weight ** 2;
  return {
    runs: sample.runs + more.n,
    n: sample.n + weight * more.n,
    y: sample.y + weight * more.y,
    nn: sample.nn + squared * more.nn,
    ny: sample.ny + squared * more.ny,
    yy: sample.yy + squared * more.yy,
  };
}

/** The sums of `runs` runs in clusters of `size`, each of which succeeds or fails as a whole. */
export function sumsAtRate(runs: number, rate: number, size: number): Sums {
  const y = runs * rate;
  return { n: runs, y, nn: runs * size, ny: y * size, yy: y * size };
}

/**
 * Adds a cluster that succeeds and one that fails, as Agresti and Caffo add single runs. Otherwise
 * a rate of 0% or 100% would have no variance, and pass for certain.
 */
export function smoothed(sample: Sample): Sample {
  const size = sample.nn / sample.n;
  return { ...addSums(sample, sumsAtRate(2 * size, 0.5, size)), runs: sample.runs };
}

/** The mean, its cluster-robust variance, and Kish's effective number of clusters. */
export function describe({ runs, n, y, nn, ny, yy }: Sample) {
  const mean = y / n;
  const squaredResiduals = Math.max(0, yy - 2 * mean * ny + mean ** 2 * nn);
  return { runs, mean, variance: squaredResiduals / n ** 2, clusters: n ** 2 / nn };
}

/**
 * A confidence sequence for the first mean less the second: the chance that it ever misses is
 * `alpha`. Its ends are infinite while the runs are too few.
 */
export function meanDifference(first: Sample, second: Sample, alpha: number): Interval {
  const [a, b] = [describe(first), describe(second)];
  const estimate = a.mean - b.mean;
  // A small group may not have met a rare value yet, so the other's spread counts for it too.
  const pooled = (a.variance * a.runs) / b.runs + (b.variance * b.runs) / a.runs;
  const variance = Math.max(a.variance + b.variance, pooled);
  const runs = 1 / (1 / a.runs + 1 / b.runs);
  const t = multiplier(runs, Math.min(a.clusters, b.clusters) - 1, alpha);
  const margin = t === Infinity ? t : t * Math.sqrt(variance);
  return { estimate, low: estimate - margin, high: estimate + margin };
}

/**
 * Takes the place of Student's t. It is the t at which the Bayes factor of a t-test with a normal
 * prior reaches `1 / alpha`. With no difference that factor is a martingale, so by Ville's
 * inequality it ever gets there with a chance of at most `alpha`.
 */
function multiplier(runs: number, freedom: number, alpha: number): number {
  const priorShare = PRIOR_RUNS / (PRIOR_RUNS + runs);
  const bound = (alpha ** 2 * priorShare) ** (-1 / (freedom + 1));
  if (freedom < 1 || priorShare * bound >= 1) return Infinity;
  return Math.sqrt((freedom * (bound - 1)) / (1 - priorShare * bound));
}
