import * as z from 'zod';
import { outcomeSchema, provenanceSchema } from '../model/execution.js';
import { date, identifier } from '../model/fields.js';
import { conversationMessages, systemText } from '../transcript/formats/messages.js';
import { declaredTools } from '../transcript/formats/tool-definitions.js';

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

export const pastDate = date.refine(
  (time) => time.getTime() < Date.now() + CLOCK_TOLERANCE_MS,
  'must not be in the future',
);

export const learnInput = z.strictObject({
  scope: identifier,
  subjectId: identifier.optional(),
  messages: conversationMessages,
  system: systemText,
  success: z.boolean(),
  tools: declaredTools.optional(),
  startedAt: pastDate.optional(),
  endedAt: pastDate.optional(),
  idempotencyKey: identifier.optional(),
});
