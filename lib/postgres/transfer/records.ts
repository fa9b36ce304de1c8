import * as z from 'zod';
import { EXECUTION_STATUSES } from '../../model/execution.js';
import * as field from '../../model/fields.js';
import { graphSchema } from '../../model/graph.js';
import { LIMITS } from '../../model/limits.js';
import { REASONLET_STATUSES } from '../../model/reasonlet.js';
import { uncheckedEmbedding } from '../../store/store.schemas.js';
import { snakeCase } from '../connection/routine.js';

// The export format. Each field is named for its column, and is left out where that is null.

export const FORMAT_VERSION = 1;

const { id, identifier, payload, fraction } = field;
const time = z.iso.datetime({ offset: true, error: 'must be a time like 2030-01-31T12:00:00Z' });
const count = z.int().min(0);
const digest = z.hash('sha256');
const subjectId = identifier.optional();
const tags = field.listOf(identifier, LIMITS.tags).optional();

export const headerRecord = z.object({
  type: z.literal('header', 'must be "header" on the first line'),
  format: z.literal(
    FORMAT_VERSION,
    `must be ${FORMAT_VERSION}; a higher one needs a newer release`,
  ),
  kind: z.literal('scope', 'must be "scope"; one subject\'s export cannot be imported'),
  dimensions: count,
  model: identifier.optional(),
});

/** Shows that the file was not cut short. */
export const endRecord = z.object({ records: count });

export const metricsFields = {
  runs: count,
  successes: count,
  judgedRuns: count,
  judgedSuccesses: count,
  lastExecutedAt: time.optional(),
  lastSuccessAt: time.optional(),
  lastRunNumber: count,
  recentVerdicts: z.string().regex(/^[sfSF-]{0,20}$/),
  lastRunSubject: subjectId,
  lastSuccessSubject: subjectId,
  runBySeveral: z.boolean(),
  usedUntil: time.optional(),
};

export const METRICS_COLUMNS = Object.keys(metricsFields).map(snakeCase).join(', ');

/** In the order of the file, where a record comes after those that it refers to. */
export const RECORDS = {
  reasonlet: z.strictObject({
    id,
    lineageId: id,
    parentId: id.optional(),
    version: z.int32().min(0),
    status: z.enum(REASONLET_STATUSES),
    createdAt: time,
    name: field.label,
    intent: identifier.optional(),
    graph: graphSchema,
    authored: z.boolean(),
    impersonal: z.boolean(),
    source: identifier.optional(),
    runId: identifier.optional(),
    subjectId,
    tags,
    ...metricsFields,
  }),
  definition: z.strictObject({ key: identifier, reasonletId: id, digest }),
  cue: z.strictObject({
    reasonletId: id,
    executionId: id.optional(),
    createdAt: time,
    subjectId,
    question: field.question,
    intent: identifier.optional(),
    definitionKey: identifier.optional(),
    provisional: z.boolean(),
    redundancy: z.number().min(-2).max(2),
    embedding: uncheckedEmbedding,
  }),
  execution: z
    .strictObject({
      id,
      reasonletId: id.optional(),
      parentExecutionId: id.optional(),
      status: z.enum(EXECUTION_STATUSES),
      startedAt: time,
      endedAt: time.optional(),
      runNumber: count.optional(),
      source: identifier,
      runId: identifier.optional(),
      subjectId,
      tags,
      agentSuccess: z.boolean().optional(),
      durationMs: z.number().min(0).optional(),
      score: fraction.optional(),
      evaluatorSuccess: z.boolean().optional(),
      evaluatorScore: fraction.optional(),
      humanSuccess: z.boolean().optional(),
      utility: fraction.optional(),
      correctness: fraction.optional(),
      reusability: fraction.optional(),
      comment: field.comment.optional(),
      question: field.question.optional(),
      metadata: payload.optional(),
      result: payload.optional(),
      failure: payload.optional(),
      keyDigest: digest.optional(),
      requestDigest: digest.optional(),
      receipt: z.record(identifier, identifier).optional(),
      resumable: z.boolean(),
      hasLeftovers: z.boolean(),
      childrenPruned: z.boolean(),
    })
    .refine(
      ({ status, agentSuccess, evaluatorSuccess, humanSuccess }) =>
        status === 'completed' || status === 'failed'
          ? agentSuccess !== undefined
          : (agentSuccess ?? evaluatorSuccess ?? humanSuccess) === undefined,
      { path: ['status'], error: 'must be completed or failed exactly when there is a verdict' },
    ),
  input: z.strictObject({
    executionId: id,
    subjectId,
    ordinal: z.int32().min(0),
    createdAt: time,
    input: payload,
  }),
  position: z.strictObject({
    executionId: id,
    subjectId,
    nextOrdinal: z.int32().min(0),
    updatedAt: time,
    position: payload,
  }),
  spentKey: z.strictObject({ keyDigest: digest }),
};

export type RecordType = keyof typeof RECORDS;

/** Fields that are stored through the payload codec. A file holds them decoded. */
export const SEALED_FIELDS = new Set(['question', 'result', 'failure', 'position', 'input']);

/** Fields that are stored as JSON text, and never encoded. */
export const JSON_TEXT_FIELDS = new Set(['graph', 'metadata']);
