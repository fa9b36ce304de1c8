import type { Provenance } from '../../model/execution.js';
import type { CaptureOptions } from '../../store/call-options.js';
import type { AgentContext } from '../agent.context.js';
import type { Words } from '../turn/words.js';

// All that a person said passes here before it is stored, whichever way it came. An erase that comes
// later than this check refuses the write itself, by the time at which the capture began.

/** Whose words they are. */
export interface Origin {
  scope: string;
  provenance: Provenance;
}

export interface Dated {
  /** In milliseconds since the epoch. Absent if nothing shows when it was said. */
  beganAt?: number;
}

/** Leaves out what dates from before the subject's erase, or cannot be dated. */
export async function withoutErased<T extends object>(
  { runs }: AgentContext,
  { scope, provenance: { subjectId } }: Origin,
  parts: (T & Dated)[],
  options: CaptureOptions,
): Promise<T[]> {
  if (subjectId === undefined || parts.length === 0) return parts;
  const erasedAt = await runs.erasedAt({ scope, subjectId }, options);
  return erasedAt ? parts.filter(({ beganAt = 0 }) => beganAt > erasedAt.getTime()) : parts;
}

/** Of a live turn only the latest message has a date. The history and the host's `question` have none. */
export async function withoutErasedHistory(
  context: AgentContext,
  origin: Origin,
  words: Words,
  options: CaptureOptions,
): Promise<Words & { erasedTurns?: number }> {
  const { history, latest, question } = words;
  if (history.length === 0 && question === undefined) return words;
  const [kept] = await withoutErased(context, origin, [words], options);
  return kept ?? { history: [], earlier: [], latest, erasedTurns: history.length || undefined };
}

/** Gives a message as the host's guard lets it through. Throws `Blocked` if that refuses it. */
export async function guarded(
  { pipeline }: AgentContext,
  { scope, provenance }: Origin,
  question: string,
  options: CaptureOptions,
): Promise<string> {
  return (await pipeline.screen({ scope, provenance, question }, options)).question!;
}
