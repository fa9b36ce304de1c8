import { isDeepStrictEqual } from 'node:util';
import { isJsonObject } from '../../model/json.js';
import type { NextStep } from '../../model/lesson.js';
import { LIMITS } from '../../model/limits.js';
import { valuesIn, wordsOf } from '../../privacy/values.js';
import type { DeclaredTools, StepOptions, ToolCall, Turn } from '../../transcript/transcript.js';
import { toOutline } from './outline.js';

/** A call, with the numbers of its turn and of its model response in the conversation. */
export interface PlacedCall extends ToolCall {
  turn: number;
  response: number;
}

interface Conversation {
  turns: Turn[];
  calls: PlacedCall[];
  tools: DeclaredTools;
  options: StepOptions;
}

/**
 * What mended a failed call. Only a later call of the same step that worked shows that anything did,
 * and where its new values came from shows what: the user, another tool, or the model itself.
 */
export function findFix(failed: PlacedCall, conversation: Conversation): NextStep | undefined {
  const { turns, calls, tools, options } = conversation;
  const { tool } = failed;
  const nameOf = (call: ToolCall) => toOutline([[call]], tools, options)[0]![0]!.stepName;
  const worked = calls.filter((call) => call.response > failed.response && !call.failed);
  const retry = worked.find((call) => call.tool === tool && nameOf(call) === nameOf(failed));
  if (!retry) return undefined;

  const between = worked.filter((call) => call.response < retry.response && call.tool !== tool);
  const hasAsked = retry.turn > failed.turn;
  // Providers with strict schemas send `null` for an optional argument that is left out.
  const changed = Object.keys({ ...argumentsOf(failed), ...argumentsOf(retry) }).filter(
    (name) =>
      !isDeepStrictEqual(argumentsOf(failed)[name] ?? null, argumentsOf(retry)[name] ?? null),
  );
  if (changed.length === 0) {
    const enabling = between.at(-1);
    if (enabling) return { tool: enabling.tool };
    return hasAsked ? undefined : { tool };
  }

  const phrasesOf = (call: ToolCall) =>
    valuesIn(changed.map((name) => argumentsOf(call)[name])).map(toPhrase);
  const old = new Set(phrasesOf(failed));
  const added = phrasesOf(retry).filter((phrase) => !old.has(phrase) && phrase.trim());
  const supplies = (source: unknown) => {
    const text = toPhrase(valuesIn(source).join(' '));
    return added.some((phrase) => text.includes(phrase));
  };

  const isTyped = supplies(
    turns
      .slice(0, retry.turn + 1)
      .map(({ question }) => question)
      .reverse(),
  );
  const supplier = isTyped ? undefined : between.find(({ output }) => supplies(output));
  if (supplier) return { tool: supplier.tool };

  // The model wrote any name that the tool does not declare.
  const changedArguments = tools[tool]!.filter((name) => changed.includes(name)).slice(
    0,
    LIMITS.changedArguments,
  );
  if (isTyped || hasAsked) return { tool, changedArguments, fromUser: true };
  return changedArguments.length > 0 ? { tool, changedArguments } : undefined;
}

function argumentsOf({ input }: ToolCall): Record<string, unknown> {
  return isJsonObject(input) ? input : { '': input };
}

/** The words between spaces, so that one phrase includes another only as whole words. */
function toPhrase(text: string): string {
  return ` ${wordsOf(text).join(' ')} `;
}
