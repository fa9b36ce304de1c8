import { countAdvice, countPrefetched } from '../../model/run-record.js';
import type { RunRecord } from '../../model/run-record.js';

/** Columns that repeat a part of `executions.record`, so that queries need not open the document. */
const DERIVED_COLUMNS: Record<string, (record: RunRecord) => unknown> = {
  holdout: ({ draw }) => draw?.holdout,
  withheld: ({ draw }) => draw && draw.group === 'without',
  draw_bucket: ({ draw }) => draw?.bucket,
  errored: ({ errored }) => errored === true,
  tool_calls: ({ steps }) => steps.length,
  tool_errors: ({ steps }) => steps.filter(({ failed }) => failed).length,
  model_calls: ({ modelCalls }) => modelCalls,
  prefetched_calls: countPrefetched,
  held_calls: ({ held = [] }) => held.length,
  tokens: ({ tokens }) => tokens,
  working_ms: ({ durationMs }) => durationMs,
  advice_given: (record) => countAdvice(record).given,
  advice_followed: (record) => countAdvice(record).followed,
  shown_lessons: ({ advice }) => {
    const ids = new Set(advice.flatMap(({ shown }) => shown?.lessons ?? []));
    return ids.size > 0 ? [...ids] : undefined;
  },
};

/** For `columnsOf`. Whatever writes `record` writes all of these. */
export const RECORD_COLUMNS = { record: true, ...DERIVED_COLUMNS };

export function recordColumns(record: RunRecord | undefined): Record<string, unknown> | undefined {
  if (!record) return undefined;
  const derived = Object.entries(DERIVED_COLUMNS).map(
    ([column, derive]) => [column, derive(record) ?? null] as const,
  );
  return { record, ...Object.fromEntries(derived) };
}
