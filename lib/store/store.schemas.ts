import * as z from 'zod';
import {
  evaluationSchema,
  feedbackSchema,
  outcomeSchema,
  provenanceSchema,
} from '../model/execution.js';
import { date, id, identifier, label, listOf, pageSize, question } from '../model/fields.js';
import { graphSchema } from '../model/graph.js';
import { LESSON_ORIGINS, LESSON_STATUSES, lessonText, toolErrorSchema } from '../model/lesson.js';
import { LIMITS } from '../model/limits.js';
import { REASONLET_STATUSES, reasonletDetails } from '../model/reasonlet.js';
import { checkFields, RULE_KINDS, RULE_STATUSES, ruleSpecSchema } from '../model/rule.js';
import { runRecordSchema } from '../model/run-record.js';
import { PROCEDURE_ORDERS } from './supervision.types.js';
import { isMap } from 'node:util/types';
import {
  definitionFields,
  definitionQuestions,
  PLAYBOOK_RULE_STATUSES,
  playbookLesson,
  playbookProcedure,
} from '../model/playbook.js';
import type { PlaybookChange } from '../model/playbook.js';

// Inputs are strict wherever a misspelt key would widen a filter or drop data. Inputs that only
// name a row allow other keys, so that a caller can spread a receipt into them.

/** Checked by `toUnitVector`, which needs the configured length. */
export const uncheckedEmbedding = z.unknown().optional();

export const scopeRef = z.strictObject({ scope: identifier });
export const subjectRef = scopeRef.extend({ subjectId: identifier });
export const reasonletRef = z.object({ scope: identifier, reasonletId: id });
export const executionRef = z.object({ scope: identifier, executionId: id });

export const page = {
  limit: pageSize.default(50),
  cursor: z
    .string()
    .regex(
      /^\d{1,16}_[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(_\d{1,16})?$/,
      'must be a nextCursor',
    )
    .optional(),
};

const runInput = scopeRef.extend({
  outcome: outcomeSchema,
  provenance: provenanceSchema,
  evaluation: evaluationSchema.optional(),
  errors: listOf(toolErrorSchema, LIMITS.toolErrors).optional(),
  embedding: uncheckedEmbedding,
  intent: identifier.optional(),
  idempotencyKey: identifier.optional(),
  record: runRecordSchema.optional(),
});

const stepCount = z.int().min(0).max(LIMITS.graphNodes);
export const turnSpan = z.tuple([stepCount, stepCount], stepCount);
const turnInput = z.strictObject({ question, embedding: uncheckedEmbedding, turn: turnSpan });

export const rememberInput = runInput.extend({
  turn: turnSpan.optional(),
  otherTurns: listOf(turnInput, LIMITS.turns).optional(),
  question,
  graph: graphSchema,
  parentId: id.optional(),
  ...reasonletDetails.shape,
});

export const recordExecutionInput = runInput.extend({
  reasonletId: id,
  question: question.optional(),
});

export const feedbackInput = feedbackSchema.extend({
  ...executionRef.shape,
  expected: feedbackSchema.nullish(),
});

export const decisionInput = reasonletRef.extend({
  expected: z
    .strictObject({ status: z.enum(REASONLET_STATUSES), inForceId: id.optional() })
    .optional(),
});

export const renameInput = reasonletRef.extend({
  name: label,
  expected: z.strictObject({ name: label }).optional(),
});

export const definition = scopeRef.extend({
  ...definitionFields,
  adopts: id.optional(),
  edit: z.strictObject({ replaces: identifier.optional() }).optional(),
});

export const definitionRef = scopeRef.extend({ key: identifier });

export const defineInput = definition.extend({
  cues: definitionQuestions(z.strictObject({ question, embedding: uncheckedEmbedding })),
});

export const playbookQuery = scopeRef.extend({ inherited: z.boolean().optional() });

export const applyOptions = {
  dryRun: z.boolean().optional(),
  force: z.boolean().optional(),
  expected: z.array(z.custom<PlaybookChange>()).optional(),
};

export const applyPlaybookInput = scopeRef.extend({
  ...applyOptions,
  playbook: z.strictObject({
    procedures: z.array(playbookProcedure),
    lessons: z.array(playbookLesson),
    rules: z.array(
      z.strictObject({ spec: ruleSpecSchema, status: z.enum(PLAYBOOK_RULE_STATUSES) }),
    ),
  }),
  embeddings: z.custom<Map<string, unknown>>(isMap, 'must be a Map').optional(),
});

export const searchInput = scopeRef.extend({
  embedding: uncheckedEmbedding,
  limit: pageSize,
  intent: identifier.optional(),
});

export const candidateQuery = searchInput.extend({
  minSimilarity: z.number().min(-1).max(1),
  availableTools: listOf(identifier, 10_000).optional(),
});

export const adviceQuery = candidateQuery.extend({
  prefetch: listOf(identifier, 10_000).optional(),
});

export const listInput = scopeRef.extend({
  ...page,
  status: z.enum(REASONLET_STATUSES).optional(),
  includeNeverWorked: z.boolean().default(false),
});

export const reasonletPageInput = scopeRef.extend({ ...page, reasonletId: id });

export const runsQuery = reasonletPageInput.extend({
  onlyFailed: z.boolean().default(false),
  allVersions: z.boolean().default(false),
  since: date.optional(),
});
export const questionsQuery = reasonletPageInput.extend({ executionId: id.optional() });

export const proceduresQuery = listInput.extend({
  search: label.optional(),
  orderBy: z.enum(PROCEDURE_ORDERS).default('created'),
});

export const activityQuery = scopeRef.extend({ since: date });

export const impactQuery = z.strictObject({
  // An `undefined` that was meant to be a tenant must not report on all of them.
  scope: identifier.exactOptional(),
  since: date.optional(),
  until: date.optional(),
  source: identifier.optional(),
});

export const lessonDecision = z.object({
  scope: identifier,
  lessonId: id,
  expected: z.strictObject({ status: z.enum(LESSON_STATUSES) }).optional(),
});

const lessonTopic = { tool: identifier.optional(), reasonletId: id.optional() };

export const addLessonInput = scopeRef.extend({
  ...lessonTopic,
  text: lessonText,
  replaces: z.strictObject({ lessonId: id, status: z.enum(LESSON_STATUSES).optional() }).optional(),
});

export const lessonsQuery = scopeRef.extend({
  ...page,
  ...lessonTopic,
  status: z.enum(LESSON_STATUSES).optional(),
  origin: z.enum(LESSON_ORIGINS).optional(),
});

export const importInput = scopeRef.extend({
  source: z.custom<AsyncIterable<string | Uint8Array>>(
    (value) => Symbol.asyncIterator in Object(value) || Symbol.iterator in Object(value),
    'must be a stream or an iterable of text',
  ),
});

export const addCheckInput = scopeRef
  .extend(checkFields)
  .refine(({ tool, needs }) => tool !== needs, { path: ['needs'], error: 'must be another tool' });

export const ruleDecision = scopeRef.extend({
  ruleId: id,
  expected: z.strictObject({ status: z.enum(RULE_STATUSES) }).optional(),
});

export const rulesQuery = scopeRef.extend({
  ...page,
  kind: z.enum(RULE_KINDS).optional(),
  status: z.enum(RULE_STATUSES).optional(),
  tool: identifier.optional(),
});
