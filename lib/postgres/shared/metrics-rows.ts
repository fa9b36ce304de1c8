import * as z from 'zod';
import * as result from '../connection/result.js';
import { count, subjectId, time } from './stored-fields.js';

/** The columns of `mnemosyne.metrics` beside its key, as an export holds them. */
export const METRICS_FIELDS = {
  runs: count,
  successes: count,
  judgedRuns: count,
  judgedSuccesses: count,
  lastExecutedAt: time.optional(),
  lastSuccessAt: time.optional(),
  lastRunNumber: count,
  runsByOrigin: z.record(z.union([z.uuid(), z.literal('earlier')]), count).optional(),
  recentVerdicts: z.string().regex(/^[sfSF-]{0,20}$/),
  recentRunNumbers: z.array(count).max(20).optional(),
  hasSurplusRuns: z.boolean().default(false),
  lastRunSubject: subjectId,
  lastSuccessSubject: subjectId,
  runBySeveral: z.boolean(),
  usedUntil: time.optional(),
};

export const metricsResult = result.row({
  runs: result.number,
  successes: result.number,
  judgedRuns: result.number,
  judgedSuccesses: result.number,
  lastExecutedAt: result.nullable(result.time),
  lastSuccessAt: result.nullable(result.time),
});
