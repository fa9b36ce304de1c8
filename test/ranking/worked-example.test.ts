import { readFile } from 'node:fs/promises';
import { expect, it } from '@jest/globals';
import { deskOf, toolOf, useAxisApp } from './desk.js';

const app = useAxisApp({ ranking: { unrelatedSimilarity: 0 } });

function tablesOf(markdown) {
  return markdown.match(/(^\|.*\n)+/gm).map((table) => {
    const cellsOf = (line) =>
      line
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.replaceAll('`', '').trim());
    const [header, , ...rows] = table.trim().split('\n').map(cellsOf);
    return { header, rows };
  });
}

it('scores the example in docs/ranking.md as that page says', async () => {
  const page = await readFile(new URL('../../docs/ranking.md', import.meta.url), 'utf8');
  const example = page.replaceAll('\r', '').split('## A worked example')[1];
  const [history, { header, rows }] = tablesOf(example);

  const desk = deskOf(app);
  for (const row of history.rows) await desk.run(...row);
  const matches = await desk.recall(example.match(/The request is "(.+)"/)[1], { top: 10 });

  const parts = header.slice(1);
  expect(
    matches.map((match) => [toolOf(match), ...parts.map((part) => match.score[part].toFixed(3))]),
  ).toEqual(rows);
});
