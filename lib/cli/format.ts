import { inspect } from 'node:util';

/** A scope or subject is users' text, so control characters must not reach the terminal. */
export function quoted(text: string): string {
  return inspect(text, { breakLength: Infinity });
}

/** For text from a log, whose control characters must not reach the terminal. */
export const printable = (text: string) => text.replace(/\p{Cc}/gu, ' ');

export function count(number: number, noun: string): string {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

export function share({ done, total }: { done: number; total: number }): string {
  if (total === 0) return '';
  const percent = Math.floor((100 * done) / total);
  return `${done.toLocaleString('en')} of ${total.toLocaleString('en')} (${percent}%)`;
}

export function table(rows: string[][]): string[] {
  const widthOf = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join('  ')
      .trimEnd(),
  );
}
