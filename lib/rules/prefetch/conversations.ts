import { append } from '../../model/group-by.js';
import type { Sample } from '../samples.js';
import { combine, hashText } from './hashing.js';
import type { Trace } from './trace.js';

/**
 * With no task, each turn leaves a trace of its whole conversation, so only the latest may count. It
 * replaces one earlier trace of the same subject, with the same words and tools as far as that goes.
 * Takes and gives the newest first.
 */
export function onePerConversation<S extends Sample<Trace>>(samples: S[]): S[] {
  const latest = new Map<number, S[]>();
  for (const sample of samples.toReversed()) {
    const states = statesOf(sample);
    const whole = states.pop()!;
    if (sample.facts.continues) {
      states
        .map((state) => latest.get(state))
        .findLast((alike) => alike?.length)
        ?.pop();
    }
    append(latest, whole, sample);
  }
  const kept = new Set([...latest.values()].flat());
  return samples.filter((sample) => kept.has(sample));
}

/** A hash of the conversation as it stood after each turn. */
function statesOf({ subjectId = '', facts: { messages, calls } }: Sample<Trace>): number[] {
  let state = hashText(subjectId);
  return messages.map(({ at, words }, index) => {
    const end = messages[index + 1]?.at ?? Infinity;
    const made = calls.filter((call) => call.at >= at && call.at < end);
    return (state = [...words, ...made.map(({ tool }) => hashText(tool))].reduce(combine, state));
  });
}
