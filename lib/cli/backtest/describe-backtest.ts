import { count, table } from '../format.js';
import type { Agreement, BacktestReport, Comparison } from '../../logs/backtest/backtest.types.js';

const number = (value: number) => value.toLocaleString('en');
const percent = (share: number | null) => (share === null ? '-' : `${(100 * share).toFixed(1)}%`);

function agreementRows(tools: string, comparison: Comparison | undefined): string[][] {
  const row = (adviser: string, { right, advised, foreseen, steps }: Agreement) => [
    `${tools}: ${adviser}`,
    `${percent(right)} of ${number(advised)}`,
    `${percent(foreseen)} of ${number(steps)}`,
  ];
  return comparison
    ? [row('memory', comparison.memory), row('last-tool baseline', comparison.lastTool)]
    : [];
}

function confidenceTable({ confidence }: BacktestReport): string[] {
  const rows = confidence.map(({ from, to, cases, stated, observed }) => [
    `${from.toFixed(1)} to ${to.toFixed(1)}`,
    number(cases),
    percent(stated),
    percent(observed),
  ]);
  return rows.length > 0
    ? [...table([['Confidence', 'Cases', 'Stated', 'Right'], ...rows]), '']
    : [];
}

export function describeBacktest(report: BacktestReport): string[] {
  const { checks, toolErrors, requests } = report;
  const heldIn = ({ runs, held }: typeof checks.failed) =>
    `${percent(runs === 0 ? null : held / runs)} of ${number(runs)}`;
  return [
    `${count(report.conversations, 'conversation')} of ${count(report.tasks, 'task')}, ` +
      `in ${report.folds} folds. Steps are scored on the ${number(report.succeeded)} that succeeded.`,
    '',
    ...table([
      ['Failed runs in which a call is held', heldIn(checks.failed)],
      ['Successful runs in which a call is held', heldIn(checks.succeeded)],
    ]),
    '',
    ...table([
      ['', 'Advice right', 'Steps foreseen'],
      ...agreementRows('All tools', report.allTools),
      ...agreementRows('Changing tools', report.changingTools),
    ]),
    '',
    ...confidenceTable(report),
    ...table([
      ['Tool errors', number(toolErrors.all)],
      ['  with a lesson', number(toolErrors.withLesson)],
      [
        '  warned of before the call',
        `${number(toolErrors.warned)} (${percent(toolErrors.warnedShareOfAll)} of all)`,
      ],
      ['Model requests', number(requests.all)],
      ['  with a lesson', number(requests.withLessons)],
      ['  lessons in each, on average', requests.meanLessons?.toFixed(2) ?? '-'],
      ['  with text added', number(requests.withText)],
      [
        '  characters added to those',
        `${number(requests.medianCharacters)} at the median, ${number(requests.mostCharacters)} at most`,
      ],
    ]),
    '',
    report.note,
  ];
}
