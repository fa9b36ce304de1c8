import * as z from 'zod';
import type { PortOptions } from '../memory/ports.js';
import { callback, checkSetup, fraction, identifier } from '../model/fields.js';
import { RANGES } from '../model/limits.js';
import type { StepOptions } from '../transcript/transcript.js';
import type { FinishedRun } from './agent.types.js';

/** Says whether a finished run succeeded. With `undefined` the run is not stored. */
export type SuccessFunction = (
  run: FinishedRun,
  options: PortOptions,
) => boolean | undefined | Promise<boolean | undefined>;

export interface QueueOptions {
  /** How many captures may wait for the database. Further ones are dropped. Default 1,000. */
  size?: number;
  /** How many are written at a time. Default 4. */
  concurrency?: number;
  /** Further tries after `Conflict` or `Unavailable`. Default 8. */
  retries?: number;
  /** The wait before the first retry. It doubles, up to 30 seconds, with jitter. Default 100. */
  retryDelayMs?: number;
  /** The wait on shutdown, before the HTTP server closes and again after. Default 10,000. */
  drainTimeoutMs?: number;
  /**
   * How long a silent replica keeps its turns and verdicts, and how often others look for them.
   * Default 15,000.
   */
  leaseMs?: number;
}

interface CommonOptions extends StepOptions {
  /** Names the agent in each run's provenance, and keeps its tasks apart. Default `agent`. */
  source?: string;
  /** Redacts credentials and card numbers. The module's `guard` runs either way. Default true. */
  guard?: boolean;
  /**
   * The share of runs that get no learned advice or rules, for `store.impact`. 1 is shadow mode. A
   * new value draws subjects afresh, while a task keeps its group. Default 0.
   */
  holdout?: number;
  /**
   * Tools that memory may call by itself, before the model asks. List only those that just read, and
   * that check the caller's rights: an argument may be any id that a user typed. Default: none.
   */
  prefetch?: readonly string[];
  /** Holds a call that skips a step which successful runs take first. Default false. */
  checks?: boolean;
  /**
   * A run that shows no sign of life for this long is `abandoned`, but is still captured if it
   * ends. Default 300,000.
   */
  idleTimeoutMs?: number;
  recall?: {
    /** With false, only the `find_procedure` tool recalls. Default true. */
    automatic?: boolean;
    /** The most procedures to offer. Default 3. */
    top?: number;
    /** As for `recall`. Default: a cut-off that suits the model. */
    minSimilarity?: number;
    /** The agent goes on without memory after this long. Default 2,000. */
    timeoutMs?: number;
  };
  queue?: QueueOptions;
}

export type AgentMemoryOptions = CommonOptions &
  (
    | {
        /** Who decides that a run succeeded: the `evaluator` of `MnemosyneModule`, or a function. */
        success: 'evaluator' | SuccessFunction;
        capture?: boolean;
      }
    | { capture: false; success?: undefined }
  );

const integer = ({ min, max = Number.MAX_SAFE_INTEGER }: { min: number; max?: number }) =>
  z.coerce.number().int().min(min).max(max);
const milliseconds = integer(RANGES.milliseconds);
/** All options but `success`. */
export const agentOptionsSchema = z.strictObject({
  capture: z.boolean().default(true),
  source: identifier.default('agent'),
  ignoreTools: z.array(identifier).default([]),
  toolFailed: callback<StepOptions['toolFailed']>().optional(),
  stepName: callback<StepOptions['stepName']>().optional(),
  prefetch: z.array(identifier).default([]),
  guard: z.boolean().default(true),
  checks: z.boolean().default(false),
  holdout: fraction.default(0),
  idleTimeoutMs: milliseconds.default(300_000),
  recall: z
    .strictObject({
      automatic: z.boolean().default(true),
      top: integer(RANGES.top).default(3),
      minSimilarity: z.number().min(-1).max(1).optional(),
      timeoutMs: milliseconds.default(2_000),
    })
    .prefault({}),
  queue: z
    .strictObject({
      size: integer({ min: 1 }).default(1_000),
      concurrency: integer({ min: 1 }).default(4),
      retries: integer({ min: 0, max: 1_000 }).default(8),
      retryDelayMs: milliseconds.default(100),
      drainTimeoutMs: milliseconds.default(10_000),
      leaseMs: milliseconds.default(15_000),
    })
    .prefault({}),
});

const optionsSchema = agentOptionsSchema
  .extend({
    success: z
      .custom<'evaluator' | SuccessFunction>(
        (value) => value === 'evaluator' || typeof value === 'function',
        "must be 'evaluator' or a function",
      )
      .optional(),
  })
  .refine(({ capture, success }) => !capture || success, {
    path: ['success'],
    error:
      "is required, because a run that finished may still have failed: give 'evaluator' or a " +
      'function, or set capture to false',
  });

export type AgentSettings = z.output<typeof optionsSchema>;

export function checkAgentOptions(options: AgentMemoryOptions): AgentSettings {
  return checkSetup(optionsSchema, options ?? {}, 'Invalid AgentMemoryModule options');
}
