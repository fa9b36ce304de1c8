export function percent(part: number, whole: number): string {
  return whole === 0 ? '-' : `${((100 * part) / whole).toFixed(1)}%`;
}

/** In Markdown, with a name and then figures on each row. */
export function printTable(header: string[], rows: string[][]): void {
  const widths = header.map((_, column) =>
    Math.max(...[header, ...rows].map((row) => row[column]!.length)),
  );
  const rule = widths.map((width, column) => (column ? ':' : '').padStart(width, '-'));
  for (const row of [header, rule, ...rows]) {
    const cells = row.map((cell, column) => cell[column ? 'padStart' : 'padEnd'](widths[column]!));
    console.log(`| ${cells.join(' | ')} |`);
  }
  console.log();
}
