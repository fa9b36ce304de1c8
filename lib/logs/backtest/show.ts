import { markFailures } from '../../agent/steps/outline.js';
import type { StepOptions } from '../../transcript/transcript.js';
import type { LoggedConversation } from '../read-log.js';
import type { ShownConversation, ShownLookUps } from './backtest.types.js';
import type { ModelCall } from './replay.js';

/** Puts the two replays of a conversation, each with an entry for every model call, into its turns. */
export function toShown(
  { place, success, turns }: LoggedConversation,
  replayed: { modelCalls: ModelCall[]; lookUps: ShownLookUps[] },
  options: StepOptions,
): ShownConversation {
  const all = replayed.modelCalls.map(({ text, calls, holds }, index) => ({
    ...(replayed.lookUps[index] ?? { lookUps: [], saved: false }),
    text,
    calls: markFailures([calls], options)[0]!.map(({ tool, input, output, failed }, at) => ({
      ...{ tool, input, output },
      failed: failed === true,
      hold: holds[at],
    })),
  }));
  return {
    place,
    success,
    turns: turns.map(({ question, steps, answer }) => ({
      question,
      modelCalls: all.splice(0, steps.length),
      answer,
    })),
  };
}
