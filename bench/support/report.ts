type Cell = string | number | undefined;

function format(cell: Cell): string {
  if (typeof cell !== 'number') return cell ?? '';
  if (Number.isInteger(cell) || cell >= 100) return Math.round(cell).toLocaleString('en');
  return cell.toFixed(cell >= 10 ? 1 : 2);
}

export const times = (ratio: number) => `${ratio.toFixed(1)}x`;

/** Prints a Markdown table, whose columns are the keys of the first row. */
export function printTable(title: string, rows: Record<string, Cell>[]): void {
  const columns = Object.keys(rows[0] ?? {});
  const cells = [columns, ...rows.map((row) => columns.map((column) => format(row[column])))];
  const widths = columns.map((_, i) => Math.max(...cells.map((line) => line[i]!.length)));
  const lines = cells.map((line) => line.map((cell, i) => cell.padEnd(widths[i]!)));
  lines.splice(
    1,
    0,
    widths.map((width) => '-'.repeat(width)),
  );
  console.log(`\n### ${title}\n\n${lines.map((line) => `| ${line.join(' | ')} |`).join('\n')}`);
}

export function progress(message: string): void {
  console.error(`[${Math.round(process.uptime())} s] ${message}`);
}
