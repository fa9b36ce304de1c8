import * as z from 'zod';
import * as field from '../../model/fields.js';
import { instructionsText } from '../../model/playbook.js';
import { ruleId } from '../../model/rule.js';
import { turnSpan, uncheckedEmbedding } from '../../store/store.schemas.js';
import { LESSON_FIELDS, REPORT_FIELDS } from '../lessons/rows.js';
import { REVISIONS_KEPT } from '../reasonlets/revisions.js';
import { RULE_FIELDS, RUN_FACTS_FIELDS } from '../rules/rows.js';
import { EXECUTION_FIELDS } from '../shared/execution-rows.js';
import { METRICS_FIELDS } from '../shared/metrics-rows.js';
import { REASONLET_FIELDS } from '../shared/reasonlet-rows.js';
import { count, digest, subjectId, time } from '../shared/stored-fields.js';

// The export format. Each field is named for its column, and is left out where that is null.

export const FORMAT_VERSION = 3;

const { id, identifier, payload } = field;

export const headerRecord = z.object({
  type: z.literal('header', 'must be "header" on the first line'),
  format: z.literal(
    [1, 2, FORMAT_VERSION],
    `must be at most ${FORMAT_VERSION}; a higher one needs a newer release`,
  ),
  kind: z.literal('scope', 'must be "scope"; one subject\'s export cannot be imported'),
  dimensions: count,
  model: identifier.optional(),
  /** The source has a payload codec, though the file holds its payloads decoded. */
  codec: z.boolean().optional(),
});

/** Shows that the file was not cut short. */
export const endRecord = z.object({ records: count });

const revision = z.strictObject({
  digest,
  name: REASONLET_FIELDS.name,
  intent: identifier.optional(),
  instructions: instructionsText.optional(),
  graph: REASONLET_FIELDS.graph,
  questions: z.array(field.question),
  edited: z.literal(true).optional(),
  withheld: z.literal(true).optional(),
  at: time,
});

/** In the order of the file, where a record comes after those that it refers to. */
export const RECORDS = {
  erasure: z.strictObject({ key: digest, digest, erasedAt: time }),
  reasonlet: z.strictObject({
    ...REASONLET_FIELDS,
    /** Of a retired one, whose graph may have been erased. */
    graphDigest: digest.optional(),
    ...METRICS_FIELDS,
  }),
  definition: z.strictObject({
    key: identifier,
    reasonletId: id,
    digest,
    decidedAt: time.optional(),
    instructions: instructionsText.optional(),
    edited: z.literal(true).optional(),
    applied: identifier.optional(),
    revisions: z.array(revision).max(REVISIONS_KEPT).optional(),
  }),
  cue: z.strictObject({
    reasonletId: id,
    executionId: id.optional(),
    createdAt: time,
    subjectId,
    question: field.question,
    intent: identifier.optional(),
    definitionKey: identifier.optional(),
    turn: turnSpan.optional(),
    provisional: z.boolean(),
    redundancy: z.number().min(-2).max(2),
    embedding: uncheckedEmbedding,
  }),
  execution: z
    .strictObject(EXECUTION_FIELDS)
    .refine(
      ({ status, reasonletId, agentSuccess, evaluatorSuccess, humanSuccess }) =>
        status === 'completed' || status === 'failed'
          ? agentSuccess !== undefined
          : (agentSuccess ?? evaluatorSuccess) === undefined &&
            (humanSuccess === undefined || (status === 'active' && reasonletId === undefined)),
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
  openRun: z.strictObject({
    executionId: id,
    subjectId,
    savedAt: time,
    dueAt: time.optional(),
    ending: payload.optional(),
  }),
  turn: z.strictObject({
    executionId: id,
    subjectId,
    /** Of its run. */
    savedAt: time,
    id: identifier,
    ordinal: z.int32().min(0),
    runsUntil: time.optional(),
    content: payload,
  }),
  runFacts: z.strictObject(RUN_FACTS_FIELDS),
  rule: z.strictObject(RULE_FIELDS).refine(({ id, spec }) => id === ruleId(spec), {
    path: ['id'],
    error: 'is not that of its spec',
  }),
  spentKey: z.strictObject({ keyDigest: digest }),
  lessonReport: z.strictObject(REPORT_FIELDS),
  lesson: z
    .strictObject(LESSON_FIELDS)
    .refine(
      ({ origin, status, text, tool }) =>
        text === undefined ? status === 'retired' : origin !== 'error' || tool !== undefined,
      { path: ['text'], error: 'is required unless it is retired, and for an error needs a tool' },
    ),
};

export type RecordType = keyof typeof RECORDS;

/** A record's fields, or the columns that they become. */
export type Row = Record<string, unknown>;

/** Under a codec, these are stored with a keyed digest. A file holds the plain one. */
export const isOfLessons = (type: RecordType) => type === 'lesson' || type === 'lessonReport';

/** Fields that are stored through the payload codec. A file holds them decoded. */
export const SEALED_FIELDS = new Set([
  'question',
  'result',
  'failure',
  'position',
  'input',
  'ending',
  'content',
  'text',
]);

/** Fields that are stored as JSON text, and never encoded. */
export const JSON_TEXT_FIELDS = new Set(['graph', 'metadata']);

/** Fields that an import converts, instead of copying them to a column of their name. */
export const CONVERTED_FIELDS = new Set(['graph', 'record', 'embedding']);
