import { Logger } from '@nestjs/common';
import { metrics } from '@opentelemetry/api';
import type { Attributes } from '@opentelemetry/api';
import type { Verdict } from '../model/execution.js';
import { MnemosyneException } from '../model/result.js';
import { countAdvice, countPrefetched } from '../model/run-record.js';
import type { Draw, RunRecord } from '../model/run-record.js';
import type { AgentMemoryStats, CaptureReport, DroppedReport, DropReason } from './agent.types.js';

/** Counts and logs what memory keeps from the agent. */
export class AgentMonitor {
  readonly counts: Omit<AgentMemoryStats, 'pending'> = { stored: 0, dropped: 0, skippedRecalls: 0 };
  private readonly logger = new Logger('Mnemosyne');

  runEnded(record: RunRecord): void {
    if (!record.draw) return;
    const group = attributesOf(record.draw);
    const { given, followed } = countAdvice(record);
    add('mnemosyne.agent.runs', 1, group);
    add('mnemosyne.agent.calls.model', record.modelCalls ?? 0, group);
    add('mnemosyne.agent.calls.prefetched', countPrefetched(record), group);
    add('mnemosyne.agent.calls.held', record.held?.length ?? 0, group);
    add('mnemosyne.agent.advice.shown', given, group);
    add('mnemosyne.agent.advice.followed', followed, group);
  }

  runJudged(draw: Draw | undefined, { success }: Verdict): void {
    if (!draw) return;
    add('mnemosyne.agent.verdicts', 1, { ...attributesOf(draw), 'mnemosyne.success': success });
  }

  recallSkipped(error: unknown): void {
    this.counts.skippedRecalls++;
    count('mnemosyne.agent.recalls.skipped', codeOf(error));
    this.logger.warn(`Going on without a recall: ${describe(error)}`);
  }

  verdictDeferred(executionId: string, error?: unknown): CaptureReport {
    count('mnemosyne.agent.verdicts.deferred', error ? codeOf(error) : 'shutdown');
    if (error) this.logger.warn(`Left a run for a later verdict: ${describe(error)}`);
    return { status: 'deferred', executionId };
  }

  rulesNotLearned(error: unknown): void {
    this.logger.warn(`Keeping a scope's rules as they are for now: ${describe(error)}`);
  }

  sweepFailed(error: unknown): void {
    this.logger.warn(`Cannot look for runs that wait for a verdict: ${describe(error)}`);
  }

  captureDropped(reason: DropReason, error?: unknown): DroppedReport {
    this.counts.dropped++;
    count('mnemosyne.agent.captures.dropped', reason);
    this.logger.warn(`Dropped a capture (${reason})${error ? `: ${describe(error)}` : ''}`);
    return { status: 'dropped', reason };
  }
}

export function codeOf(error: unknown): DropReason {
  return error instanceof MnemosyneException ? error.code : 'unexpected';
}

/** Only our own messages are sure to quote no user data. */
export function describe(error: unknown): string {
  if (error instanceof MnemosyneException) return error.message;
  const { name } = Object(error) as { name?: unknown };
  return `${typeof name === 'string' ? name : 'an error'} was thrown`;
}

function attributesOf({ group, holdout }: Draw): Attributes {
  return { 'mnemosyne.group': group, 'mnemosyne.holdout': holdout };
}

function count(counter: string, reason: string): void {
  add(counter, 1, { 'error.type': reason });
}

/** Looks the counter up each time, which suits an SDK that starts late. */
function add(counter: string, amount: number, attributes: Attributes): void {
  metrics.getMeter('nestjs-mnemosyne').createCounter(counter).add(amount, attributes);
}
