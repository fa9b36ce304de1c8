import type { Outcome, Provenance } from '../../model/execution.js';
import type { ToolError } from '../../model/lesson.js';
import type { Draw } from '../../model/run-record.js';
import { toStorableQuestion } from '../../privacy/redact.js';
import type { KnownVectors } from '../../store/call-options.js';
import type { Capture, CapturedCall } from '../../store/capture-pipeline.js';
import type { ToolCall } from '../../transcript/transcript.js';
import type { SuccessFunction } from '../agent-memory.options.js';
import type { AgentContext } from '../agent.context.js';
import { isUnderHoldout } from '../holdout/draw.js';
import { attribute } from '../steps/attribution.js';
import type { Attribution, ObservedRun } from '../steps/attribution.js';
import type { Outline } from '../steps/outline.js';
import type { Job } from './capture.queue.js';
import type { TurnCue } from './run-state.js';

/** A run that has all its steps: one call of an agent, or the turns of a task. */
export interface EndedRun extends ObservedRun {
  scope: string;
  provenance: Provenance;
  question: string;
  /** Its requests, turn by turn. All but `question` have been through the guard. */
  turnCues?: TurnCue[];
  answer?: string;
  /** Absent while a judge has yet to decide. */
  outcome?: Outcome;
  judge: 'evaluator' | SuccessFunction;
  durationMs?: number;
  /** With their values, for the `success` function, if this process saw them. */
  calls?: ToolCall[];
  errors?: ToolError[];
  vectors: KnownVectors;
  draw?: Draw;
}

/** Takes a run through the host's guard. Gives `undefined` if there is no reason to judge it. */
export async function screenRun(
  { pipeline, settings }: AgentContext,
  job: Job,
  run: EndedRun,
): Promise<ScreenedRun | undefined> {
  const attribution = attribute(run, settings.ignoreTools);
  if (!attribution && !isUnderHoldout(run.draw)) return undefined;
  const { scope, provenance, question } = run;
  const answer = run.answer && toStorableQuestion(run.answer, settings.guard);
  const capture: Capture = {
    scope,
    provenance,
    question,
    answer,
    graph: attribution?.graph,
    calls: capturedCalls(run.outline),
    outcome: { durationMs: run.durationMs, success: true, ...run.outcome },
  };
  const screened = await job.retry((options) => pipeline.screen(capture, options));
  return { run, capture: screened, attribution };
}

export function capturedCalls(outline: Outline): CapturedCall[] {
  return outline.flat().map(({ arguments: _, ...call }) => call);
}

export interface ScreenedRun {
  run: EndedRun;
  capture: Capture;
  /** Absent if it has no steps to learn. */
  attribution: Attribution | undefined;
}
