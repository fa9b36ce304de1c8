import type { Command } from 'commander';
import { FIGURES } from '../../model/impact/impact.types.js';
import type { Figure, Impact, ImpactGroup, ImpactQuery } from '../../model/impact/impact.types.js';
import type { Interval } from '../../model/impact/intervals.js';
import { unwrap } from '../../model/result.js';
import { pastTime, WHEN_HELP } from '../arguments.js';
import { count, table } from '../format.js';
import type { Invocation } from '../invocation.js';

const NONE = '-';

const LOOKS: Record<Figure, { label: string; decimals: number; scale?: number }> = {
  successRate: { label: 'Success rate, %', decimals: 1, scale: 100 },
  modelCalls: { label: 'Model calls', decimals: 2 },
  toolCalls: { label: 'Tool calls', decimals: 2 },
  prefetchedCalls: { label: '  prefetched', decimals: 2 },
  heldCalls: { label: 'Held calls', decimals: 2 },
  toolErrors: { label: 'Tool errors', decimals: 2 },
  tokens: { label: 'Tokens', decimals: 0 },
  durationMs: { label: 'Duration, ms', decimals: 0 },
};

function show(figure: Figure, value: number | null, signDisplay?: 'exceptZero'): string {
  const { decimals, scale = 1 } = LOOKS[figure];
  const format = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, signDisplay };
  return value === null ? NONE : (scale * value).toLocaleString('en', format);
}

function showInterval(figure: Figure, interval: Interval | null): string {
  if (!interval) return NONE;
  const signed = (value: number) => show(figure, value, 'exceptZero');
  return `${signed(interval.estimate)} (${signed(interval.low)} to ${signed(interval.high)})`;
}

function shareFollowed({ advice }: ImpactGroup): string {
  return advice.given === 0 ? NONE : show('successRate', advice.followed / advice.given);
}

const HEADINGS = ['With memory', 'Without', 'Difference (95% interval)'];

function groupsTable({ withMemory, without, difference }: Impact): string[] {
  const row = (label: string, cell: (group: ImpactGroup) => string, ...rest: string[]) => [
    label,
    cell(withMemory),
    cell(without),
    ...rest,
  ];
  return table([
    ['', ...HEADINGS],
    row('Runs', ({ runs }) => runs.toLocaleString('en')),
    row('  errored', ({ errored }) => errored.toLocaleString('en')),
    row('  unjudged', ({ unjudged }) => unjudged.toLocaleString('en')),
    ...FIGURES.map((figure) =>
      row(
        LOOKS[figure].label,
        (group) => show(figure, group[figure]),
        showInterval(figure, difference[figure]),
      ),
    ),
    row('Advised tool called, %', shareFollowed),
  ]);
}

function weeksTable({ weeks }: Impact): string[] {
  return table([
    ['Success rate, %', 'Runs', ...HEADINGS],
    ...weeks.map(({ start, withMemory, without, difference }) => [
      `Week of ${start.toISOString().slice(0, 10)}`,
      (withMemory.runs + without.runs).toLocaleString('en'),
      show('successRate', withMemory.successRate),
      show('successRate', without.successRate),
      showInterval('successRate', difference.successRate),
    ]),
  ]);
}

function withoutVerdict({ withMemory, without }: Impact): string[] {
  const runs = withMemory.errored + withMemory.unjudged + without.errored + without.unjudged;
  if (runs === 0) return [];
  return [
    `The figures leave out ${count(runs, 'run')} without a verdict. The success rate's interval allows for any outcome of those.`,
  ];
}

function leftOut(group: ImpactGroup, reason: string): string[] {
  if (group.runs === 0) return [];
  const advice =
    group.advice.given === 0
      ? ''
      : ` The advised tool was called in ${shareFollowed(group)}% of ${count(group.advice.given, 'advised step')}.`;
  return [`Not compared: ${count(group.runs, 'run')} ${reason}.${advice}`];
}

function describe(report: Impact, byWeek: boolean): string[] {
  const hasRuns = report.weeks.length > 0;
  return [
    ...(hasRuns ? [...groupsTable(report), ''] : []),
    ...(hasRuns && byWeek ? [...weeksTable(report), ''] : []),
    ...withoutVerdict(report),
    ...leftOut(report.notCompared.withMemory, 'with no holdout'),
    ...leftOut(report.notCompared.without, 'in shadow mode'),
    report.summary,
  ];
}

export function addImpact(program: Command, cli: Invocation): void {
  program
    .command('impact')
    .description('compare the runs that had advice with those that the holdout kept it from')
    .option('--scope <scope>', 'only this scope (default: every scope)')
    .option('--source <source>', 'only this agent')
    .option('--since <when>', 'only runs that began then or later', pastTime)
    .option('--until <when>', 'only runs that began before then', pastTime)
    .option('--weeks', 'also print the success rates of each week')
    .addHelpText('after', WHEN_HELP)
    .action(async ({ weeks = false, ...query }: ImpactQuery & { weeks?: boolean }) => {
      const { store } = await cli.services();
      const report = unwrap(await store.impact(query, cli.call));
      cli.terminal.result(report, describe(report, weeks));
    });
}
