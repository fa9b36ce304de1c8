import { readFileSync } from 'node:fs';

const page = readFileSync(new URL('../../docs/postgresql.md', import.meta.url), 'utf8');

/** The code block of docs/postgresql.md that holds this text. */
export function documented(text) {
  const blocks = [...page.matchAll(/^```\w+\n(.*?)^```/gms)].map(([, code]) => code);
  const block = blocks.find((code) => code.includes(text));
  if (!block) throw new Error(`docs/postgresql.md has no code block with ${text}`);
  return block;
}
