export interface Panel {
  title: string;
  cells: { vectors: number; ours: number; fastestPeer: number }[];
}

const [PANEL_WIDTH, LABELS, BARS, ROW, HEADER] = [380, 70, 210, 52, 62];
const [OURS, PEER] = ['#2563eb', '#9ca3af'];

const text = (x: number, y: number, content: string, extra = '') =>
  `<text x="${x.toFixed()}" y="${y}" ${extra}>${content}</text>`;

function drawPanel({ title, cells }: Panel, index: number): string {
  const longest = Math.max(...cells.flatMap(({ ours, fastestPeer }) => [ours, fastestPeer]));
  function bar(y: number, ms: number, colour: string, note = '') {
    const width = (BARS * ms) / longest;
    const rect = `<rect x="${LABELS}" y="${y}" width="${width.toFixed(1)}" height="17" fill="${colour}"/>`;
    return rect + text(LABELS + width + 6, y + 13, `${ms.toFixed(1)} ms${note}`);
  }
  const rows = cells.map(({ vectors, ours, fastestPeer }, row) => {
    const y = HEADER + row * ROW;
    return [
      text(LABELS - 8, y + 23, vectors.toLocaleString('en'), 'text-anchor="end"'),
      bar(y, ours, OURS, `, ${(fastestPeer / ours).toFixed(1)}x`),
      bar(y + 19, fastestPeer, PEER),
    ].join('');
  });
  const heading = text(LABELS, HEADER - 10, title, 'font-weight="bold"');
  return `<g transform="translate(${index * PANEL_WIDTH})">${heading}\n${rows.join('\n')}</g>`;
}

/** Median search time by the size of the scope, as SVG. */
export function drawChart(panels: Panel[]): string {
  const [width, height] = [PANEL_WIDTH * panels.length, HEADER + ROW * panels[0]!.cells.length];
  const key = (x: number, colour: string, name: string) =>
    `<rect x="${x}" y="12" width="12" height="12" fill="${colour}"/>${text(x + 18, 23, name)}`;
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" font-family="sans-serif" font-size="13">
<title>Median time of a top-20 search, by vectors in the scope</title>
<rect width="100%" height="100%" fill="white"/>
${key(LABELS, OURS, 'Mnemosyne')}${key(LABELS + 110, PEER, 'Fastest peer with a recall of 0.98')}
${panels.map(drawPanel).join('\n')}
</svg>
`;
}
