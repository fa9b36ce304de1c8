const SIZE = { width: 760, height: 420 };
const AREA = { left: 56, right: 736, top: 72, bottom: 368 };
/** Told apart by colour-blind readers too. The last line is the ceiling. */
const STROKES = [
  'stroke="#0072b2" stroke-width="3"',
  'stroke="#e69f00" stroke-width="2"',
  'stroke="#cc79a7" stroke-width="2"',
  'stroke="#666" stroke-dasharray="5 4"',
];

export interface SuccessPlot {
  title: string;
  questions: number;
  /** What happens halfway through. */
  halfway: string;
  /** Success rates over consecutive stretches of the questions. */
  lines: { name: string; rates: number[] }[];
}

const x = (share: number) => Math.round(AREA.left + share * (AREA.right - AREA.left));
const y = (rate: number) => Math.round(AREA.bottom - rate * (AREA.bottom - AREA.top));

function text(left: number, baseline: number, content: string, attributes = ''): string {
  const escaped = content.replace(/[&<]/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<text x="${left}" y="${baseline}" ${attributes}>${escaped}</text>`;
}

function axes(questions: number): string[] {
  return [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    `<path d="M${x(0)} ${y(share)}H${x(1)}" stroke="#ddd"/>`,
    text(x(0) - 8, y(share) + 4, `${100 * share}%`, 'text-anchor="end"'),
    text(
      x(share),
      y(0) + 18,
      Math.round(share * questions).toLocaleString('en'),
      'text-anchor="middle"',
    ),
  ]);
}

function curves(lines: SuccessPlot['lines']): string[] {
  let legendLeft = x(0);
  return lines.flatMap(({ name, rates }, index) => {
    const points = rates.map((rate, window) => `${x((window + 0.5) / rates.length)},${y(rate)}`);
    const left = legendLeft;
    legendLeft += 44 + 6.5 * name.length;
    return [
      `<polyline points="${points.join(' ')}" fill="none" ${STROKES[index]}/>`,
      `<path d="M${left} 48h22" ${STROKES[index]}/>`,
      text(left + 27, 52, name),
    ];
  });
}

export function plotSuccess({ title, questions, halfway, lines }: SuccessPlot): string {
  const { width, height } = SIZE;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="12">`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    text(x(0), 26, title, 'font-size="15" font-weight="bold"'),
    ...axes(questions),
    text(x(0.5), y(0) + 40, 'Questions asked', 'text-anchor="middle"'),
    `<path d="M${x(0.5)} ${y(0)}V${y(1)}" stroke="#999"/>`,
    text(x(0.5) + 6, y(0) - 8, halfway),
    ...curves(lines),
    '</svg>\n',
  ].join('\n');
}
