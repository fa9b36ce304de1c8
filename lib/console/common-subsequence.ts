// The page bundles this file too.

/** Past this many comparisons, only the common start and end are matched. */
const MOST_WORK = 1_000_000;

/** The places in `a` and `b` of a longest sequence that both contain, in order. */
export function commonSubsequence(a: string[], b: string[]): [number, number][] {
  const shorter = Math.min(a.length, b.length);
  let start = 0;
  while (start < shorter && a[start] === b[start]) start++;
  let end = 0;
  while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;

  const middle = matchMiddle(a.slice(start, a.length - end), b.slice(start, b.length - end));
  return [
    ...diagonal(0, 0, start),
    ...middle.map(([i, j]): [number, number] => [start + i, start + j]),
    ...diagonal(a.length - end, b.length - end, end),
  ];
}

const diagonal = (i: number, j: number, length: number) =>
  Array.from({ length }, (_, step): [number, number] => [i + step, j + step]);

function matchMiddle(a: string[], b: string[]): [number, number][] {
  if (a.length * b.length > MOST_WORK) return [];
  // How long the longest common sequence is from each pair of places on.
  const lengths = new Uint16Array((a.length + 1) * (b.length + 1));
  const from = (i: number, j: number) => lengths[i * (b.length + 1) + j]!;
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i * (b.length + 1) + j] =
        a[i] === b[j] ? from(i + 1, j + 1) + 1 : Math.max(from(i + 1, j), from(i, j + 1));
    }
  }

  const pairs: [number, number][] = [];
  for (let i = 0, j = 0; from(i, j) > 0;) {
    if (a[i] === b[j]) pairs.push([i++, j++]);
    else if (from(i + 1, j) >= from(i, j + 1)) i++;
    else j++;
  }
  return pairs;
}
