import type { Reasonlet } from '../../model/reasonlet.js';
import type { Conversation } from '../../rules/observe.js';
import type { KnownVectors } from '../../store/call-options.js';
import { isSmallTalk } from '../../transcript/small-talk.js';
import type { DeclaredTools, Turn } from '../../transcript/transcript.js';
import type { AgentContext } from '../agent.context.js';
import type { CaptureReport } from '../agent.types.js';
import { isUnderHoldout } from '../holdout/draw.js';
import { attribute } from '../steps/attribution.js';
import { continuedTurns } from '../steps/continued-turns.js';
import { markFailures, toOutline } from '../steps/outline.js';
import { findToolErrors } from '../steps/tool-errors.js';
import { requestIn } from '../turn/words.js';
import type { Words } from '../turn/words.js';
import type { Job } from './capture.queue.js';
import type { RunHandle } from './ended-run.js';
import { finishRun } from './finish-run.js';
import { withoutErasedHistory } from './gate.js';
import { withErasedTurns } from './reports.js';
import { leaveFacts } from './unjudged.js';

/** A call of an agent that is no part of a task, as it ended. */
export interface LoneCall {
  words: Words;
  turn: Required<Turn>;
  tools: DeclaredTools;
  setting: Pick<Conversation, 'system' | 'schemas'>;
  offered: Map<string, Reasonlet>;
  vectors: KnownVectors;
  cutShort: boolean;
  /** Its history lacks calls, so a step that was taken would count as skipped. */
  hasGap: boolean;
}

/** Finishes the call as a task of one turn, after the steps of the turns that it continues. */
export async function finishLoneCall(
  context: AgentContext,
  job: Job,
  run: RunHandle,
  call: LoneCall,
): Promise<CaptureReport> {
  const { settings } = context;
  const { turn, tools, offered, vectors, cutShort } = call;
  const words = await job.write((options) =>
    withoutErasedHistory(context, run, call.words, options),
  );
  const counted = countedTurns(context, run, call, words.history);
  const earlier = { id: 'earlier', outline: counted.slice(0, -1).flatMap((it) => it.outline) };
  const own = {
    facts: await observe(context, job, run, { ...call, words }),
    id: run.executionId,
    question: requestIn(words),
    outline: counted.at(-1)!.outline,
    offered: [...offered.keys()],
    errors: findToolErrors(words.history, [turn], tools, settings),
  };
  // The stop to ask has no cue of its own, and without it the steps would seem to need no answer.
  const asked = isAnswer(turn, words.history.at(-1))
    ? [{ id: 'asked', question: own.question }]
    : [];
  const report = await finishRun(context, job, {
    ...run,
    turns: [earlier, ...asked, own],
    ending: {
      at: Date.now(),
      // A function reads tool values, which are never stored. So no other process can ask it.
      judge: settings.success === 'evaluator' ? 'evaluator' : 'person',
      outcome: cutShort ? { success: false } : undefined,
      answer: turn.answer,
      durationMs: run.record?.durationMs,
    },
    cutShort,
    vectors,
    live: { calls: counted.flatMap(({ steps }) => steps.flat()), offered },
  });
  return withErasedTurns(report, words.erasedTurns);
}

export async function finishWithoutCalls(
  context: AgentContext,
  job: Job,
  run: RunHandle,
  call: LoneCall,
): Promise<void> {
  const words = await job.write((options) =>
    withoutErasedHistory(context, run, call.words, options),
  );
  const facts = await observe(context, job, run, { ...call, words });
  if (facts) await leaveFacts(context, job, run, facts);
}

async function observe({ rules }: AgentContext, job: Job, { scope }: RunHandle, call: LoneCall) {
  const { words, turn, tools, setting, hasGap } = call;
  if (hasGap) return undefined;
  const turns = [...words.history, turn];
  const conversation = { turns, firstOwnTurn: words.history.length, tools, ...setting };
  return job.write((options) => rules.observe(scope, conversation, options));
}

/** Whether the turn is a bare reply, or follows a request for which the agent called nothing. */
function isAnswer({ question }: Turn, previous: Turn | undefined): boolean {
  if (!previous) return false;
  const calledNothing = (previous.steps ?? []).flat().length === 0;
  return isSmallTalk(question) || (calledNothing && !isSmallTalk(previous.question));
}

/** Earlier turns count if the last one continues them, or if together they follow a procedure. */
function countedTurns(
  { settings }: AgentContext,
  { draw }: RunHandle,
  { turn, tools, cutShort, ...call }: LoneCall,
  history: Turn[],
) {
  const turns = [...history, turn].map((each) => {
    const steps = markFailures(each.steps ?? [], settings);
    return { ...each, steps, outline: toOutline(steps, tools, settings) };
  });
  // Under a holdout, which calls the judge sees must not depend on what only one group is shown.
  const offered = [...call.offered.values()].filter(
    ({ definitionKey }) => definitionKey ?? !isUnderHoldout(draw),
  );
  const whole = { outline: turns.flatMap(({ outline }) => outline), cutShort, offered };
  const isFollowed = history.length > 0 && attribute(whole, settings.ignoreTools)?.followed;
  return isFollowed ? turns : continuedTurns(turns);
}
