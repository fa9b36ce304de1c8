import type { RunSnapshot } from '../../store/run.store.js';
import type { CaptureReport, SkipReason } from '../agent.types.js';

export const skipped = (reason: SkipReason): CaptureReport => ({ status: 'skipped', reason });

/** For a run that this call did not finish. With a `key`, another call may have stored it first. */
export function reportOn(
  { status, execution, state }: RunSnapshot,
  own?: { key?: string; executionId?: string },
): CaptureReport {
  const hasKey = own?.key !== undefined;
  if (status === 'missing') return skipped('no_such_task');
  if (status === 'open') {
    return state.ending ? { status: 'deferred', executionId: execution.id } : skipped('no_verdict');
  }
  if (!execution?.verdict) return skipped(hasKey ? 'already_learned' : 'task_finished');

  const { id: executionId, reasonletId, verdict } = execution;
  const repeat = hasKey && executionId !== own.executionId && { repeated: true as const };
  return reasonletId
    ? { status: 'stored', executionId, reasonletId, verdict, kind: 'execution_only', ...repeat }
    : { status: 'recorded', executionId, verdict, ...repeat };
}

/** Says how many turns an erase kept out of a run. */
export function withErasedTurns(report: CaptureReport, erasedTurns?: number): CaptureReport {
  return erasedTurns ? { ...report, erasedTurns } : report;
}
