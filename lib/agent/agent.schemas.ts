import * as z from 'zod';
import { outcomeSchema, provenanceSchema } from '../model/execution.js';
import { date, identifier, listOf } from '../model/fields.js';
import { declaredArguments } from '../transcript/declared-arguments.js';
import { chatLog } from '../transcript/formats/openai-chat.js';
import type { DeclaredTools } from '../transcript/transcript.js';

const MOST_NAMES = 2_000;
/** Covers a clock that is fast, and a local time that was taken for UTC. */
const CLOCK_TOLERANCE_MS = 24 * 3_600_000;

export const runInput = provenanceSchema
  .omit({ source: true })
  .extend({ scope: identifier, task: identifier.optional(), question: z.string().optional() });

export const finishTaskInput = z.strictObject({
  scope: identifier,
  task: identifier,
  outcome: outcomeSchema.optional(),
  answer: z.string().optional(),
});

const toolDefinition = z
  .object({ name: identifier, parameters: z.unknown().optional() })
  .transform(({ name, parameters }) => [name, declaredArguments(parameters)] as const);

const listedTool = z.union([
  identifier.transform((name) => [name, []] as const),
  toolDefinition,
  z.object({ function: toolDefinition }).transform((tool) => tool.function),
  z.object({ custom: toolDefinition }).transform((tool) => tool.custom),
]);

export const declaredTools: z.ZodType<DeclaredTools> = z.union(
  [
    listOf(listedTool, MOST_NAMES).transform((tools) =>
      Object.fromEntries<readonly string[]>(tools),
    ),
    z.record(identifier, listOf(identifier, MOST_NAMES)),
  ],
  'must be a list of names or of OpenAI tool definitions, or a map from each name to its argument names',
);

export const pastDate = date.refine(
  (time) => time.getTime() < Date.now() + CLOCK_TOLERANCE_MS,
  'must not be in the future',
);

export const learnInput = z.strictObject({
  scope: identifier,
  subjectId: identifier.optional(),
  messages: chatLog,
  success: z.boolean(),
  tools: declaredTools.optional(),
  startedAt: pastDate.optional(),
  endedAt: pastDate.optional(),
  idempotencyKey: identifier.optional(),
});
