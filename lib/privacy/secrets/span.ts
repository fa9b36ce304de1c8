/** Where a secret lies in a text. `end` is exclusive. */
export type Span = [start: number, end: number];

/** Spans that overlap get one replacement. */
export function replaceSpans(text: string, spans: Span[], replacement: string): string {
  let replaced = '';
  let position = 0;
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    if (start >= position) replaced += text.slice(position, start) + replacement;
    position = Math.max(position, end);
  }
  return replaced + text.slice(position);
}
