import type { Provenance } from '../../model/execution.js';
import { digestOf } from '../../model/json.js';
import type { Reasonlet } from '../../model/reasonlet.js';
import { MnemosyneException, unwrap } from '../../model/result.js';
import type { Result } from '../../model/result.js';
import type { CallOptions, CaptureOptions } from '../../store/call-options.js';
import type { AgentContext } from './agent.context.js';
import type { CaptureReport, FinishTaskInput } from './agent.types.js';
import type { Attempt } from './capture.queue.js';
import { storeRun, toStoredReport } from './store-run.js';
import type { Outline } from './transcript.js';

/**
 * An entry in a task's input log. A turn logs one as it opens and one, with its steps, as it ends.
 * So any replica can tell the order of the turns, and that one of them is still on its way.
 */
export type TurnEntry = { turn: string; outline?: Outline; offered?: string[] };

/** Several turns of a conversation, kept as one execution in progress. */
export class Task {
  readonly idempotencyKey: string;

  constructor(
    private readonly context: AgentContext,
    private readonly scope: string,
    key: string,
  ) {
    this.idempotencyKey = digestOf(['task', scope, context.settings.source, key]);
  }

  /** Finds the task's execution, or starts it with this question as its cue. */
  async join(opening: { question?: string; provenance: Provenance }, options: CaptureOptions) {
    const found = await this.find(options);
    if (found) return { executionId: found.id, question: found.question ?? undefined };
    const { scope, idempotencyKey } = this;
    const start = { scope, idempotencyKey, position: null, ...opening };
    const { executionId } = unwrap(await this.context.executions.start(start, options));
    return { executionId, question: opening.question };
  }

  /** Gives false if the task has finished. */
  async log(executionId: string, input: TurnEntry, options: CallOptions): Promise<boolean> {
    const { executions } = this.context;
    const ref = { scope: this.scope, executionId };
    const position = unlessMissing(await executions.position(ref, options));
    if (!position) return false;
    const step = { ...ref, ordinal: position.nextOrdinal, input, position: null };
    const result = await executions.step(step, options);
    // Another turn took the ordinal.
    if (!result.ok && result.error.code === 'InvalidState')
      return this.log(executionId, input, options);
    return unwrap(result).status === 'active';
  }

  /** Captures the turns as one run. Repeating it gives the same execution and counts nothing. */
  async finish(input: FinishTaskInput, attempt: Attempt): Promise<CaptureReport> {
    const { outcome, answer } = input;
    const { signal, isLast } = attempt;
    const { executions, settings } = this.context;
    const options = { signal, manager: null };
    const execution = await this.find(options);
    if (!execution) return { status: 'skipped', reason: 'no_such_task' };
    const { id: executionId, status, reasonletId, verdict } = execution;
    if (status !== 'active') {
      if (!reasonletId || !verdict) return { status: 'skipped', reason: 'task_finished' };
      return toStoredReport({ executionId, reasonletId, verdict, kind: 'execution_only' });
    }

    const ref = { scope: this.scope, executionId };
    const turns = await this.readTurns(executionId, options);
    // A turn that stays open through every retry was lost with its process.
    if (!isLast && turns.some(({ outline }) => !outline)) throw turnUnderWay();
    const outline = turns.flatMap((turn) => turn.outline ?? []);
    const offered = await this.load(
      turns.flatMap((turn) => turn.offered ?? []),
      options,
    );

    const run = { outline, offered, cutShort: false, ignoreTools: settings.ignoreTools };
    const completion = await storeRun(run, outcome, (capture, judging) =>
      executions.complete({ ...ref, ...capture, answer }, { ...judging, signal }),
    );
    if (!completion) {
      unwrap(await executions.cancel(ref, options));
      return { status: 'skipped', reason: 'no_tools' };
    }
    if (completion.remembered && completion.verdict) {
      return toStoredReport({ ...completion.remembered, verdict: completion.verdict });
    }
    // Another replica finished it first.
    return this.finish(input, attempt);
  }

  private async find(options: CallOptions) {
    const { scope, idempotencyKey } = this;
    return unlessMissing(await this.context.executions.find({ scope, idempotencyKey }, options));
  }

  /** One entry for each turn, in the order in which they opened. */
  private async readTurns(executionId: string, options: CallOptions): Promise<TurnEntry[]> {
    const log = await this.context.executions.inputs({ scope: this.scope, executionId }, options);
    const turns = new Map<string, TurnEntry>();
    for (const entry of unwrap(log).map(({ input }) => input as TurnEntry)) {
      turns.set(entry.turn, { ...turns.get(entry.turn), ...entry });
    }
    return [...turns.values()];
  }

  private async load(reasonletIds: string[], options: CallOptions): Promise<Reasonlet[]> {
    const reasonlets: Reasonlet[] = [];
    for (const reasonletId of new Set(reasonletIds)) {
      const result = await this.context.store.get({ scope: this.scope, reasonletId }, options);
      const found = unlessMissing(result);
      if (found) reasonlets.push(found.reasonlet);
    }
    return reasonlets;
  }
}

export function turnUnderWay(): MnemosyneException {
  return new MnemosyneException('Conflict', 'a turn of the task is still under way');
}

function unlessMissing<T>(result: Result<T>): T | undefined {
  return !result.ok && result.error.code === 'NotFound' ? undefined : unwrap(result);
}
