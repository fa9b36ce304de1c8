import { describeError, LESSON_ORIGINS } from '../../model/lesson.js';
import type { NextStep } from '../../model/lesson.js';
import { attempt } from '../../model/result.js';
import * as result from '../connection/result.js';
import type { Payloads } from '../shared/payloads.js';

const optionalText = result.optional(result.text);

/** What it takes to word a lesson. */
export const storedText = result.row({
  origin: result.oneOf(LESSON_ORIGINS),
  tool: optionalText,
  sealed: result.text,
  subjectId: optionalText,
  next: result.optional(result.document<NextStep>()),
});

/** The {@link storedText} of the row `l`. */
export const storedTextJson = (l: string, next = `${l}.next_step`) =>
  storedText.from(l, { sealed: `${l}.text`, next });

/** Gives `undefined` if the codec fails: one person's destroyed key must not hide other lessons. */
export async function openText(
  payloads: Payloads,
  scope: string,
  { origin, tool, sealed, subjectId, next }: result.Parsed<typeof storedText>,
): Promise<{ text: string; error?: string } | undefined> {
  const opened = await attempt(() => payloads.open(sealed, { scope, subjectId }));
  if (!opened.ok) return undefined;
  const text = opened.value as string;
  return origin === 'error' ? { text: describeError(tool!, text, next), error: text } : { text };
}
