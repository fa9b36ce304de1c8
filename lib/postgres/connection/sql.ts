/**
 * Marks SQL for editors, and indents each interpolated fragment to suit its place, so that the
 * rendered schema reads like handwritten SQL. Only constants are interpolated; values travel as
 * parameters.
 */
export function sql({ raw }: TemplateStringsArray, ...fragments: unknown[]): string {
  const indents = raw.join('$').match(/(?<=\n) *(?=\S)/g) ?? [''];
  const margin = ' '.repeat(Math.min(...indents.map(({ length }) => length)));
  return raw
    .map((part) => part.replaceAll(`\n${margin}`, '\n'))
    .reduce((text, part, index) => append(text, String(fragments[index - 1])) + part);
}

const BEFORE_TEXT = /\n(?!\n)/g;

function append(text: string, fragment: string): string {
  const line = text.slice(text.lastIndexOf('\n') + 1);
  const indent = line.slice(0, line.length - line.trimStart().length);
  const startsLine = line === indent && line !== text;
  return startsLine
    ? text + fragment.replace(/^\n/, '').replace(BEFORE_TEXT, `\n${indent}`)
    : text + fragment.replace(BEFORE_TEXT, `\n${indent}  `);
}

const snakeCased = new Map<string, string>();

/** Cached, since a load renames every field of every row. Only for names that the code spells out. */
export function snakeCase(name: string): string {
  let renamed = snakeCased.get(name);
  if (renamed === undefined) {
    renamed = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    snakeCased.set(name, renamed);
  }
  return renamed;
}
