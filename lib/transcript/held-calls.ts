import { errorTextOf } from './error-value.js';
import type { ToolCall } from './transcript.js';

/** Begins the result of a held call, which marks the call in any framework's history and in logs. */
export const HOLD_NOTICE = 'This call was not run, because a step is missing.';

/** Room for the reasons, and for what a framework puts around an error. */
const LONGEST_HOLD = 20_000;

export function isHeld({ held, output }: ToolCall): boolean {
  if (held) return true;
  if (typeof output === 'string')
    return output.length < LONGEST_HOLD && output.includes(HOLD_NOTICE);
  return errorTextOf(output)?.includes(HOLD_NOTICE) ?? false;
}
