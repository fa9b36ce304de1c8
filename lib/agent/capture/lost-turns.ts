import { isRetryable } from '../../model/result.js';
import type { CallOptions } from '../../store/call-options.js';

/** Tells the database that a turn took steps, and could not add them to its task. */
type Report = (options: CallOptions) => Promise<void>;

/**
 * Keeps the tasks whose turn could not be saved, until the database has marked them as incomplete.
 * An incomplete task must not be learned from.
 */
export class LostTurns {
  private readonly byTask = new Map<string, Report>();

  add(taskId: string, report: Report): void {
    if (!this.byTask.has(taskId)) this.byTask.set(taskId, report);
  }

  /** Throws only retryable failures. */
  async report(taskId: string, options: CallOptions): Promise<void> {
    const report = this.byTask.get(taskId);
    if (!report) return;
    try {
      await report(options);
    } catch (error) {
      // Any other failure means that the task was erased or pruned.
      if (isRetryable(error)) throw error;
    }
    this.byTask.delete(taskId);
  }

  /** Stops at the first failure, and puts that task last so that it holds up no other tenant's. */
  async reportAll(options: CallOptions): Promise<void> {
    for (const [taskId, report] of [...this.byTask]) {
      try {
        await this.report(taskId, options);
      } catch {
        this.byTask.delete(taskId);
        return this.add(taskId, report);
      }
    }
  }
}
