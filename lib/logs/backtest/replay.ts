import type { Advice } from '../../advice/advice.types.js';
import type { AgentContext } from '../../agent/agent.context.js';
import { AgentRun } from '../../agent/agent.run.js';
import { MnemosyneException } from '../../model/result.js';
import { toStorableQuestion, userMessagesOf } from '../../privacy/redact.js';
import { toRequest } from '../../transcript/request.js';
import type { DeclaredTools, ToolCall, Turn } from '../../transcript/transcript.js';

/** One response of the recorded model, with what memory would have told it first. */
export interface ModelCall {
  advice: Advice;
  text: string | undefined;
  calls: ToolCall[];
  /** For each call, what a check would have returned in its place. */
  holds: (string | undefined)[];
}

interface Conversation {
  scope: string;
  turns: Required<Turn>[];
  tools: DeclaredTools;
}

/** Drives a run for each turn of one task, as the agent layers do. The context must have `capture` off. */
export async function replay(
  context: AgentContext,
  { scope, turns, tools }: Conversation,
  signal: AbortSignal,
): Promise<ModelCall[]> {
  const modelCalls: ModelCall[] = [];
  for (const [index, { question, steps }] of turns.entries()) {
    if (steps.length === 0) continue;
    const run = new AgentRun(context, { scope, task: 'held out' });
    run.open({ question, history: turns.slice(0, index), tools, signal });
    for (const [made, calls] of steps.entries()) {
      const text = await run.advise(steps.slice(0, made));
      const holds = await Promise.all(calls.map((call) => run.check(call, steps.slice(0, made))));
      modelCalls.push({ advice: run.shown.at(-1)!, text, calls, holds });
    }
    run.end({ status: 'finished' });
    signal.throwIfAborted();
    // A live agent goes on in silence, but here that would falsify the figures.
    if (context.monitor.counts.skippedRecalls > 0) {
      throw new MnemosyneException('Unavailable', 'memory could not be read for a held-out turn');
    }
  }
  return modelCalls;
}

/** What `replay` will embed. */
export function requestsIn({ settings }: AgentContext, turns: Required<Turn>[]): string[] {
  const messages = userMessagesOf(turns, settings.guard).map((text) =>
    toStorableQuestion(text, settings.guard),
  );
  return turns.flatMap(({ steps }, index) =>
    steps.length > 0 ? (toRequest(messages.slice(0, index + 1)) ?? []) : [],
  );
}
