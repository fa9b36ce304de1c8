import * as z from 'zod';
import { identifier, listOf, nonBlankText } from './fields.js';
import { digestOf } from './json.js';
import { LIMITS } from './limits.js';

export const LESSON_ORIGINS = ['error', 'evaluator', 'person'] as const;
export type LessonOrigin = (typeof LESSON_ORIGINS)[number];

export const LESSON_STATUSES = ['active', 'pending_review', 'retired'] as const;
export type LessonStatus = (typeof LESSON_STATUSES)[number];

/** What made a failed call work. */
export type NextStep = {
  /** The tool that was called before the call worked, or else the one that failed. */
  tool: string;
  /** If it is the tool that failed, the arguments that were passed differently. */
  changedArguments?: string[];
  /** The user supplied them. */
  fromUser?: true;
};

/** Where in a run a call was made. */
export type RunPoint = {
  /** The tool that had last worked. */
  after: string;
  /** The model was answering a tool's result, and not a message of the user's. */
  followsResult: boolean;
};

/** So few that an `argumentsBucket` gives no value away, and enough that different calls rarely share one. */
const ARGUMENTS_BUCKETS = 4_096;

/** A failed call. It has either `text` or `hash`. */
export interface ToolError {
  tool: string;
  /** The error, with everything masked that could be a person's. */
  text?: string;
  /** Stands for an error that was reported before, to add `next` and the run's verdict to it. */
  hash?: string;
  /** That `text` names nobody. Default: whether it has only common English words and the tool's. */
  impersonal?: boolean;
  /** 0 to 4,095, from a hash of the call's arguments. Default: from a hash of the subject. */
  argumentsBucket?: number;
  /** Where the run first met it. */
  metAt?: RunPoint;
  next?: NextStep;
}

/** A sentence or two about a tool or a procedure. */
export interface Lesson {
  id: string;
  origin: LessonOrigin;
  status: LessonStatus;
  /** What a model is told. Null if the `payloadCodec` cannot decode it. */
  text: string | null;
  tool?: string;
  /** It is shown with any version of this procedure. */
  reasonletId?: string;
  /** Of an `error` lesson, the masked error by itself. */
  error?: string;
  /** Its error has stopped occurring, so it is not shown. */
  faded: boolean;
  /** How many different subjects met its error, or had runs that gave this lesson. */
  subjects: number;
  /** The day on which the last of them did, in UTC. */
  lastSeenOn?: Date;
  createdAt: Date;
  /** How the runs that were shown it went, among the scope's latest 10,000 that were shown any. */
  shown: { runs: number; successes: number; failures: number };
}

export const lessonText = nonBlankText(LIMITS.lessonCharacters);

export const nextStepSchema = z.strictObject({
  tool: identifier,
  changedArguments: listOf(identifier, LIMITS.changedArguments).optional(),
  fromUser: z.literal(true).optional(),
});

export const runPoint = z.strictObject({ after: identifier, followsResult: z.boolean() });

export const argumentsBucket = z.int().min(0).lt(ARGUMENTS_BUCKETS);

export const toolErrorSchema = z
  .strictObject({
    tool: identifier,
    text: lessonText.optional(),
    hash: z.hash('sha256').optional(),
    impersonal: z.boolean().optional(),
    argumentsBucket: argumentsBucket.optional(),
    metAt: runPoint.optional(),
    next: nextStepSchema.optional(),
  })
  .refine(
    ({ text, hash }) => (text === undefined) !== (hash === undefined),
    'must have either text or hash',
  );

export function errorHash(tool: string, maskedText: string): string {
  return digestOf(['error', tool, maskedText]);
}

/** Salted with the error, which a codec hides. */
export function bucketOf(maskedText: string, values: unknown): number {
  return Number.parseInt(digestOf([maskedText, values]).slice(0, 8), 16) % ARGUMENTS_BUCKETS;
}

/** Words an `error` lesson. */
export function describeError(tool: string, error: string, next?: NextStep): string {
  const warning = `${tool} has failed with "${error}".`;
  if (!next) return warning;
  if (next.tool !== tool) return `${warning} What worked next: ${next.tool}.`;
  const changed = next.changedArguments?.join(', ');
  const fix = next.fromUser
    ? `asking the user${changed ? ` for ${changed}` : ''}`
    : `calling it again${changed ? `, changing ${changed}` : ''}`;
  return `${warning} What worked next: ${fix}.`;
}
