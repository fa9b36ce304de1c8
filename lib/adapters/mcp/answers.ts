import type { Advice } from '../../advice/advice.types.js';
import { describeAdvice, renderAdvice } from '../../advice/prompt.js';
import type { CaptureReport, DropReason } from '../../agent/agent.types.js';
import { MnemosyneException } from '../../model/result.js';
import type { DeclaredTools, Turn } from '../../transcript/transcript.js';

/** Some clients show their model only the text, and others only the structured content. */
export type Answer = [structured: Record<string, unknown>, text: string];

export function adviceAnswer(runId: string, advice: Advice, tools: DeclaredTools): Answer {
  const text = renderAdvice(advice, tools) ?? 'Memory has no advice for this step.';
  return [{ text, runId, ...describeAdvice(advice, tools) }, `${text}\nrunId: ${runId}`];
}

export function reportAnswer(report: CaptureReport, turns: Turn[], tools: DeclaredTools): Answer {
  if (report.status === 'dropped') throw toError(report.reason);
  if (report.status === 'skipped' && report.reason === 'erased') throw toError('InvalidState');
  const called = turns.flatMap(({ steps = [] }) => steps.flat().map(({ tool }) => tool));
  const receipt = {
    status: report.status,
    executionId: report.executionId,
    reason: report.status === 'skipped' ? report.reason : undefined,
    erasedTurns: report.erasedTurns,
    unlistedTools: [...new Set(called)].filter((tool) => !Object.hasOwn(tools, tool)),
  };
  return [receipt, JSON.stringify(receipt)];
}

/** Says what the client can do about it. The cause is in the host's log. */
function toError(reason: DropReason): MnemosyneException {
  switch (reason) {
    case 'Blocked':
      return new MnemosyneException(reason, "the host's guard refused the report");
    case 'Unavailable':
    case 'Conflict':
    case 'queue_full':
    case 'shutdown':
      return new MnemosyneException('Unavailable', 'the report is not stored. Send it again later');
    default:
      return new MnemosyneException(
        'InvalidState',
        'the report cannot be stored, as when its subject was erased. Do not send it again',
      );
  }
}
