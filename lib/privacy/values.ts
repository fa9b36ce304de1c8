/** How much of a call's arguments or result is read. */
const READ_VALUES = 2_000;
const READ_CHARACTERS = 200_000;
const READ_CHARACTERS_OF_EACH = 20_000;

/** Scripts that are written without spaces. Each of their characters counts as a word. */
export const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
export const WORD = new RegExp(String.raw`[${UNSPACED}]|[[\p{L}\p{M}\p{N}]--[${UNSPACED}]]+`, 'gv');

export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(WORD) ?? [];
}

/** The texts and numbers anywhere in a value, as text. */
export function valuesIn(value: unknown): string[] {
  const values: string[] = [];
  const pending = [value];
  let room = READ_CHARACTERS;
  for (const item of pending) {
    if (typeof item === 'string' || typeof item === 'number') {
      values.push(String(item).slice(0, Math.min(room, READ_CHARACTERS_OF_EACH)));
      room -= values.at(-1)!.length;
    } else if (typeof item === 'object' && item !== null) {
      pending.push(...(Object.values(item) as unknown[]).slice(0, READ_VALUES - pending.length));
    }
  }
  return values;
}
