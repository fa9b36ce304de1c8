import type { Impact, ImpactGroup } from './impact.types.js';

type Report = Omit<Impact, 'summary'>;

const points = (share: number) => (100 * share).toFixed(1);

/** Says in one sentence what a report shows. */
export function summarize(report: Report): string {
  const { verdict, difference } = report;
  if (!difference.successRate) return `There is nothing to compare: ${whatIsMissing(report)}.`;

  const { estimate, low, high } = difference.successRate;
  if (verdict !== 'unclear') {
    const [least, most] = [Math.abs(low), Math.abs(high)].sort((a, b) => a - b).map(points);
    return (
      `Memory ${verdict}: with it, the success rate is ${points(Math.abs(estimate))} points ` +
      `${verdict === 'helps' ? 'higher' : 'lower'} (95% interval: ${least} to ${most}).`
    );
  }
  return (
    `It is unclear whether memory helps: it changes the success rate by ${points(low)} to ` +
    `+${points(high)} points, and ${outlook(report)}.`
  );
}

function outlook({ runsNeeded, withMemory, without }: Report): string {
  if (runsNeeded === 0) return 'so by less than five';
  if (runsNeeded !== null) {
    return `about ${runsNeeded.toLocaleString('en')} more runs would settle a difference of five points`;
  }
  const share = ({ runs, errored, unjudged }: ImpactGroup) => points((errored + unjudged) / runs);
  return (
    `too many runs broke off or have no verdict to settle a difference of five points ` +
    `(${share(withMemory)}% with memory, ${share(without)}% without)`
  );
}

function whatIsMissing({ withMemory, without, notCompared }: Report): string {
  if (withMemory.runs + without.runs > 0) {
    return `no run ${withMemory.successRate === null ? 'with' : 'without'} memory has a verdict yet`;
  }
  return notCompared.without.runs > 0
    ? 'shadow mode shows learned advice to no run, so set a holdout between 0 and 1'
    : 'no run was made under a holdout';
}
