import { randomUUID } from 'node:crypto';
import type { Evaluation } from '../../model/execution.js';
import { uuidOf } from '../../model/json.js';
import { userMessagesOf } from '../../privacy/redact.js';
import { isSmallTalk } from '../../transcript/small-talk.js';
import type { DeclaredTools, ToolSchemas, Turn } from '../../transcript/transcript.js';
import type { AgentContext } from '../agent.context.js';
import type { CaptureReport } from '../agent.types.js';
import { recordOfSteps, toRecord } from '../holdout/to-record.js';
import { findToolErrors } from '../steps/tool-errors.js';
import { toStorable } from '../turn/words.js';
import type { Job } from './capture.queue.js';
import type { EndedRun } from './ended-run.js';
import { guarded, withoutErased } from './gate.js';
import type { Dated, Origin } from './gate.js';
import { reportOn, skipped, withErasedTurns } from './reports.js';
import { latestOf, outlineOf, requestsOf } from './run-state.js';
import type { StoredTurn } from './run-state.js';

/** Only the latest turns give cues, and the work of finding them grows with the square of this. */
const MOST_TURNS = 100;

/** A whole conversation that ran somewhere else, with its verdict. */
export interface Recording extends Origin {
  turns: (Turn & Dated)[];
  /** The text of its system messages, in which a look-up may find an argument. */
  system?: string;
  tools: DeclaredTools;
  schemas?: ToolSchemas;
  success: boolean;
  key?: string;
  /** When the capture began, as `performance.now()` gave it. */
  startedAt: number;
}

/** A conversation from a log, as `learn` takes it. */
export interface Log extends Pick<
  Recording,
  'scope' | 'turns' | 'system' | 'tools' | 'schemas' | 'success'
> {
  /** Present if the verdict is the evaluator's. */
  evaluation?: Evaluation;
  subjectId?: string;
  startedAt?: Date;
  endedAt?: Date;
  idempotencyKey?: string;
}

export type Admitted = EndedRun & { erasedTurns: number };

/** Takes a log's conversation through the gate. Gives a report if it is not to be stored. */
export async function admitLog(
  context: AgentContext,
  job: Job,
  { scope, subjectId, idempotencyKey, endedAt, evaluation, success, ...log }: Log,
  startedAt: number,
): Promise<Admitted | CaptureReport> {
  const key = idempotencyKey === undefined ? undefined : uuidOf(['learn', idempotencyKey]);
  if (key !== undefined) {
    const earlier = await job.write((options) =>
      context.runs.read({ scope, keys: [key] }, options),
    );
    if (earlier.status !== 'missing') return reportOn(earlier, { key });
  }
  // The end of a conversation dates only its last message.
  const turns = log.turns.map((turn, index, { length }) => ({
    ...turn,
    beganAt: (index === length - 1 ? (endedAt ?? log.startedAt) : log.startedAt)?.getTime(),
  }));
  const provenance = { source: context.settings.source, subjectId };
  const { system, tools, schemas } = log;
  const recording = { scope, provenance, turns, system, tools, schemas, success, key, startedAt };
  const run = await admit(context, job, recording);
  return 'status' in run ? run : { ...run, endedAt, evaluation };
}

/** Takes a recording through the gate, as its turns would have gone as a task. */
export async function admit(
  context: AgentContext,
  job: Job,
  { turns: all, system, tools, schemas, success, ...run }: Recording,
): Promise<Admitted | CaptureReport> {
  const { runs, settings } = context;
  const messages = userMessagesOf(all, settings.guard);
  const said = all.map((turn, index) => ({ ...turn, message: messages[index]! }));
  const kept = await job.write((options) => withoutErased(context, run, said, options));
  const erasedTurns = all.length - kept.length;
  if (erasedTurns > 0 && kept.length === 0) return withErasedTurns(skipped('erased'), erasedTurns);

  const turns: StoredTurn[] = [];
  for (const { message, steps = [] } of kept) {
    const text = isSmallTalk(message) ? undefined : toStorable(message, settings.guard);
    turns.push({
      id: String(turns.length),
      messages: text ? [await job.retry((options) => guarded(context, run, text, options))] : [],
      ...recordOfSteps(steps, tools, settings),
    });
  }
  const errors = findToolErrors([], kept, tools, settings);
  const conversation = { turns: kept, firstOwnTurn: 0, system, tools, schemas };
  // With the wrong list of tools, it would seem that the agent needed none.
  const isMisread = outlineOf(turns).length === 0 && kept.some(hasCalls);
  const facts = isMisread
    ? undefined
    : await job.write((options) => context.rules.observe(run.scope, conversation, options));
  Object.assign(turns.at(-1) ?? {}, { errors, facts });

  const joined = withEarliestJoined(turns);
  const untilLastStep = joined.slice(0, joined.findLastIndex((it) => it.outline!.length > 0) + 1);
  const isDefined = await job.write((options) => runs.mayHaveDefinitions(run, options));
  return {
    ...run,
    executionId: randomUUID(),
    turns: joined,
    ending: { at: Date.now(), judge: 'person', outcome: { success } },
    record: toRecord(undefined, joined),
    unadvised: isDefined ? latestOf(requestsOf(untilLastStep)) : [],
    vectors: new Map(),
    erasedTurns,
  };
}

const hasCalls = ({ steps = [] }: Turn) => steps.some((calls) => calls.length > 0);

function withEarliestJoined(turns: StoredTurn[]): StoredTurn[] {
  if (turns.length <= MOST_TURNS) return turns;
  const earliest = turns.slice(0, -MOST_TURNS);
  const messages = earliest.flatMap((turn) => turn.messages!);
  return [{ id: 'earliest', messages, outline: outlineOf(earliest) }, ...turns.slice(-MOST_TURNS)];
}
