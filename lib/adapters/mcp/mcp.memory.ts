import { Injectable } from '@nestjs/common';
import { AgentMemory } from '../../agent/agent.memory.js';
import type { CaptureReport } from '../../agent/agent.types.js';
import { noAdvice } from '../../agent/turn/turn-advisor.js';
import { withDeadline } from '../../agent/with-deadline.js';
import { digestOf } from '../../model/json.js';
import { MnemosyneException, unwrap } from '../../model/result.js';
import type { Grant } from './mcp.options.js';
import { McpRun } from './mcp.run.js';
import { newRunId } from './run-id.js';
import type { AdviceInput, FeedbackInput, ReportInput } from './tool.schemas.js';

/** What the three tools do. It inherits the capture queue, its draining and the sweep. */
@Injectable()
export class McpMemory extends AgentMemory {
  /** The last note that this process is still saving, for each run. */
  private readonly saving = new Map<string, Promise<unknown>>();

  override onModuleInit(): void {
    const { settings, services } = this.mnemosyne;
    if (!settings.embedder || !services.runs.keepsOpenRuns) {
      throw new Error(
        'MnemosyneMcpModule needs the embedder option of MnemosyneModule, and no custom store',
      );
    }
    super.onModuleInit();
  }

  /** As for any agent, memory that is down or slow gives no advice, and no error. */
  async advise(grant: Grant, input: AdviceInput, signal: AbortSignal) {
    const context = this.context();
    const { turns, runId = newRunId(turns) } = input;
    const run = new McpRun(context, grant, { runId, isNew: input.runId === undefined });
    const deadline = { signal, timeoutMs: context.settings.recall.timeoutMs };
    const given = await withDeadline(deadline, 'recall', (signal) =>
      run.advise(turns, { signal, manager: null }),
    ).catch((error: unknown) => {
      if (!signal.aborted) context.monitor.recallSkipped(error);
    });
    if (context.settings.capture && run.needsSaving) this.saveInBackground(run);
    return { runId, advice: given ?? noAdvice() };
  }

  /** Another subject's run looks like one that does not exist. */
  async judge({ scope, subjectId }: Grant, input: FeedbackInput, signal: AbortSignal) {
    const { runs, store } = this.context();
    const options = { signal, manager: null };
    const { execution } = await runs.read({ scope, executionId: input.executionId }, options);
    if (!execution || (subjectId !== undefined && execution.provenance.subjectId !== subjectId)) {
      throw new MnemosyneException('NotFound', 'executionId: no such run');
    }
    unwrap(await store.recordFeedback({ ...input, scope }, options));
  }

  async report(grant: Grant, input: ReportInput): Promise<CaptureReport> {
    const context = this.context();
    if (!context.settings.capture) return { status: 'skipped', reason: 'capture_off' };
    const { runId, turns } = input;
    const run = new McpRun(context, grant, runId ? { runId } : { digest: digestOf(input) });
    await this.saving.get(run.id);
    return context.queue.add((job) => run.report(job, turns, input));
  }

  private saveInBackground(run: McpRun): void {
    const earlier = this.saving.get(run.id);
    const saved = this.context().queue.add(async (job) => {
      await earlier;
      await run.saveNote(job);
    });
    const all = Promise.all([earlier, saved]).then(() => {
      if (this.saving.get(run.id) === all) this.saving.delete(run.id);
    });
    this.saving.set(run.id, all);
  }
}
