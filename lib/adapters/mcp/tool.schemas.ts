import * as z from 'zod';
import { findJsonProblem } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import type { Turn } from '../../transcript/transcript.js';
import { RUN_ID } from './run-id.js';

// A model reads these as JSON Schema, so they use none of the custom types in model/fields.ts,
// and no `z.record`, whose `propertyNames` Gemini refuses. Keys that they do not list are ignored.

const text = z.string().max(LIMITS.textCharacters);
const toText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
const runId = z.string().regex(RUN_ID, 'must be a runId that get_advice gave');

const call = z.object({
  tool: z.string().min(1).max(LIMITS.identifierCharacters).describe('The name of the tool.'),
  arguments: z
    .looseObject({})
    .optional()
    .describe('The arguments that it was called with. Only their names are learned.'),
  failed: z.boolean().optional().describe('True if the call gave an error.'),
  refused: z.boolean().optional().describe('True if a person did not allow the call to run.'),
  result: z
    .preprocess(toText, z.string())
    .optional()
    .describe('The text that it gave. Needed only for a call that failed.'),
});

const turn = z.object({
  user: text.describe("The user's message, word for word."),
  calls: z
    .array(call)
    .default([])
    .describe("The tool calls made after this message, in order. Leave out this server's tools."),
});

const conversation = z
  .array(turn)
  .min(1)
  .max(LIMITS.recordEntries)
  .check(({ value, issues }) => {
    const message =
      value.flatMap(({ calls }) => calls).length > LIMITS.recordEntries
        ? `must have at most ${LIMITS.recordEntries} calls`
        : findJsonProblem(value, { bytes: LIMITS.payloadBytes, depth: LIMITS.payloadDepth });
    if (message) issues.push({ code: 'custom', message, input: undefined });
  })
  .describe('The conversation so far, oldest first, with an entry for each message of the user.');

export const adviceInput = z.object({
  conversation,
  runId: runId
    .optional()
    .describe('From the first get_advice of this conversation. Leave it out in that first call.'),
});

export const adviceOutput = z.object({
  text: z.string().describe('The advice, and how to take it. Read this first.'),
  runId: z.string().describe('Pass it to later get_advice calls and to report_run.'),
  next: z
    .array(z.looseObject({ tool: z.string(), confidence: z.number() }))
    .describe('What successful runs called next. A confidence of 0.9 is right nine times in ten.'),
  procedures: z
    .array(z.looseObject({ steps: z.array(z.looseObject({})) }))
    .describe('Whole procedures for similar requests, best first, with their track record.'),
  lessons: z
    .array(z.looseObject({ text: z.string() }))
    .describe('Pitfalls of the tools that are likely to come soon, or have just failed.'),
});

export const reportInput = z.object({
  conversation,
  success: z
    .boolean()
    .describe('True only if the user got what they asked for. Report failures too.'),
  runId: runId.optional().describe('From get_advice. Always give it if you called that.'),
  tokens: z.int().min(0).optional().describe('The input and output tokens used, if measured.'),
  durationMs: z.int().min(0).optional().describe('The time spent working, if measured.'),
});

export const reportOutput = z.object({
  status: z
    .enum(['stored', 'recorded', 'skipped'])
    .describe('stored: it was learned. recorded: it was only counted. skipped: see reason.'),
  executionId: z.string().optional().describe('Names the run for give_feedback.'),
  reason: z.string().optional(),
  erasedTurns: z.int().optional().describe('Turns left out, since the user was erased after them.'),
  unlistedTools: z.array(z.string()).describe('Tools whose calls this memory does not learn.'),
});

export const feedbackInput = z.object({
  executionId: z.guid().describe('The run, as report_run named it.'),
  worked: z.boolean().describe('Whether the person says that the run did what they wanted.'),
  comment: text.optional().describe('What the person said about it.'),
});

export const feedbackOutput = z.object({ executionId: z.string(), worked: z.boolean() });

export type Conversation = z.output<typeof conversation>;
type WithTurns<Input> = Omit<Input, 'conversation'> & { turns: Turn[] };
export type AdviceInput = WithTurns<z.output<typeof adviceInput>>;
export type ReportInput = WithTurns<z.output<typeof reportInput>>;
export type FeedbackInput = z.output<typeof feedbackInput>;
