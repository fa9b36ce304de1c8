import * as z from 'zod';
import { fraction, id, identifier, listOf } from './fields.js';
import { LIMITS } from './limits.js';

/** Enough to estimate a variance well, and few enough that a report can keep a sum for each. */
export const DRAW_BUCKETS = 1_024;

export const GROUPS = ['withMemory', 'without'] as const;
export type GroupName = (typeof GROUPS)[number];

/** Whether learned advice was withheld from a run, and why. */
export interface Draw {
  group: GroupName;
  /** The chance of `without` at the time. */
  holdout: number;
  /** What the draw went by. */
  by: 'task' | 'subject' | 'run';
  /** 0 to 1,023, from a hash of that task, subject or run. Runs that share a draw share it. */
  bucket: number;
}

export interface RecordedStep {
  tool: string;
  stepName?: string;
  failed: boolean;
  /** Memory made it, and not the model. */
  prefetched?: true;
}

/** A call that a check kept from running. */
export interface HeldCall {
  tool: string;
  /** How many of the run's steps came before it. */
  afterSteps: number;
}

/** Advice without its text. */
export interface RecordedAdvice {
  /** Reasonlet ids, best first. */
  procedures: string[];
  next: { tool: string; stepName?: string; confidence: number; runs: number }[];
  /** Lesson ids. */
  lessons: string[];
}

/** What memory had for one model call. */
export interface AdvisedCall {
  /** How many of the run's steps came before it. */
  afterSteps: number;
  shown?: RecordedAdvice;
  /** What the draw kept from the model. */
  withheld?: RecordedAdvice;
  /** Whether the model then called the advised tool, shown or not. Absent if none was advised. */
  followed?: boolean;
}

/** What an agent's run was told and what it did. It holds ids, names of tools and numbers only. */
export interface RunRecord {
  /** Absent for a run that was learned from a log. */
  draw?: Draw;
  steps: RecordedStep[];
  /** An entry for each model call that memory had advice for. */
  advice: AdvisedCall[];
  held?: HeldCall[];
  /** How often the agent called its model. */
  modelCalls?: number;
  /** Input and output tokens of the agent's model calls. */
  tokens?: number;
  /** The time that the agent worked, without the pauses between a task's turns. */
  durationMs?: number;
  /** The model's provider or the host threw, and the run did not go on. */
  errored?: boolean;
}

const count = z.int32().min(0);
const entries = <T>(entry: z.ZodType<T>) => listOf(entry, LIMITS.recordEntries);
const items = <T>(item: z.ZodType<T>) => listOf(item, LIMITS.recordedAdviceItems);

const step = z.strictObject({ tool: identifier, stepName: identifier.optional() });

const drawSchema = z
  .strictObject({
    group: z.enum(GROUPS),
    holdout: fraction,
    by: z.enum(['task', 'subject', 'run']),
    bucket: count.lt(DRAW_BUCKETS),
  })
  .refine(({ group, holdout }) => holdout !== (group === 'without' ? 0 : 1), {
    path: ['group'],
    error: 'cannot be drawn with this holdout',
  });

const adviceSchema = z.strictObject({
  procedures: items(id),
  next: items(step.extend({ confidence: fraction, runs: z.number().min(0) })),
  lessons: items(id),
});

export const runRecordSchema: z.ZodType<RunRecord> = z.strictObject({
  draw: drawSchema.optional(),
  steps: entries(step.extend({ failed: z.boolean(), prefetched: z.literal(true).optional() })),
  held: entries(z.strictObject({ tool: identifier, afterSteps: count })).optional(),
  modelCalls: count.optional(),
  advice: entries(
    z.strictObject({
      afterSteps: count,
      shown: adviceSchema.optional(),
      withheld: adviceSchema.optional(),
      followed: z.boolean().optional(),
    }),
  ),
  tokens: count.optional(),
  durationMs: z.number().min(0).max(Number.MAX_SAFE_INTEGER).optional(),
  errored: z.boolean().optional(),
});

/** How many model calls had a tool advised, and how many of those went on to call it. */
export function countAdvice({ advice }: RunRecord): { given: number; followed: number } {
  return {
    given: advice.filter(({ followed }) => followed !== undefined).length,
    followed: advice.filter(({ followed }) => followed).length,
  };
}

export function countPrefetched({ steps }: RunRecord): number {
  return steps.filter(({ prefetched }) => prefetched).length;
}
