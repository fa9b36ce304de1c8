import type { Agreement, BacktestReport, Comparison } from '../../logs/backtest/backtest.types.js';
import { count, printable, quoted, table } from '../format.js';

const number = (value: number) => value.toLocaleString('en');
const percent = (share: number | null) => (share === null ? '-' : `${(100 * share).toFixed(1)}%`);
const shareOf = (part: number, all: number) =>
  `${percent(all === 0 ? null : part / all)} of ${number(all)}`;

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

function describePrefetch({ prefetch, suggestedPrefetch }: BacktestReport): string[] {
  const { modelCalls, onlyLookUps, saved, lookUps, used, inputChange, byTool } = prefetch;
  const sign = inputChange !== null && inputChange > 0 ? '+' : '';
  const figures = table([
    ['Model calls saved by prefetch', shareOf(saved, modelCalls)],
    ['  the most that it could save', shareOf(onlyLookUps, modelCalls)],
    ['Change in input size', sign + percent(inputChange)],
    ['Look-ups used', shareOf(used, lookUps)],
    ...byTool.map((it) => [`  ${printable(it.tool)}`, shareOf(it.used, it.lookUps)]),
  ]);
  if (suggestedPrefetch.length === 0) return figures;
  return [
    ...figures,
    '',
    `Suggested: prefetch: [${suggestedPrefetch.map(quoted).join(', ')}]`,
    "List a tool only if it just reads, and checks the caller's rights itself: a user can type",
    "another person's id, and no model is asked first. A log shows neither.",
  ];
}

export function describeBacktest(report: BacktestReport): string[] {
  const { checks, toolErrors, requests } = report;
  const heldIn = ({ runs, held }: typeof checks.failed) => shareOf(held, runs);
  const rules = report.rules.map((rule) => `- ${printable(rule)}`);
  return [
    `${count(report.conversations, 'conversation')} of ${count(report.tasks, 'task')}, ` +
      `in ${report.folds} folds. Steps are scored on the ${number(report.succeeded)} that succeeded.`,
    '',
    ...describePrefetch(report),
    '',
    ...table([
      ['Failed runs in which a call is held', heldIn(checks.failed)],
      ['Successful runs in which a call is held', heldIn(checks.succeeded)],
    ]),
    '',
    ...(rules.length > 0 ? ['Rules that most folds learned:', ...rules, ''] : []),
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
