import type { Outcome } from '../../model/execution.js';
import type { Graph } from '../../model/graph.js';
import { unwrap } from '../../model/result.js';
import type { Result } from '../../model/result.js';
import type { CaptureOptions } from '../../store/call-options.js';
import type { CaptureReport } from './agent.types.js';
import { attribute } from './attribution.js';
import type { ObservedRun } from './attribution.js';

type Write<Receipt> = (
  capture: { graph: Graph; parentId?: string; outcome: Outcome; impersonal: true },
  options: CaptureOptions,
) => Promise<Result<Receipt>>;

/**
 * Stores a run under the procedure that it belongs to, and gives `undefined` if it has no steps.
 * Without an `outcome` the evaluator decides, and nothing is stored until it has.
 */
export async function storeRun<Receipt>(
  run: ObservedRun,
  outcome: Outcome | undefined,
  write: Write<Receipt>,
): Promise<Receipt | undefined> {
  const attribution = attribute(run);
  if (!attribution) return undefined;
  const { graph, parentId, isIncomplete } = attribution;
  // The evaluator sees the procedure's steps, and could not tell that one of them never worked.
  const known = outcome ?? (isIncomplete ? { success: false } : undefined);
  const result = await write(
    { graph, parentId, outcome: known ?? { success: true }, impersonal: true },
    { manager: null, evaluator: known ? 'skip' : 'require' },
  );
  if (result.ok || result.error.code !== 'NotFound' || !parentId) return unwrap(result);
  // The procedure was deleted since it was offered.
  return storeRun(
    { ...run, offered: run.offered.filter(({ id }) => id !== parentId) },
    outcome,
    write,
  );
}

type Stored = Extract<CaptureReport, { status: 'stored' }>;

export function toStoredReport(receipt: Omit<Stored, 'status'>): Stored {
  const { executionId, reasonletId, kind, verdict } = receipt;
  return { status: 'stored', executionId, reasonletId, kind, verdict };
}
