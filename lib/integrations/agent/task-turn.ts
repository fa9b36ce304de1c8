import { randomUUID } from 'node:crypto';
import type { Provenance } from '../../model/execution.js';
import type { CaptureOptions } from '../../store/call-options.js';
import type { AgentContext } from './agent.context.js';
import type { CaptureReport } from './agent.types.js';
import type { Task } from './task.js';
import type { Outline } from './transcript.js';

/** One call of an agent within a task. */
export class TaskTurn {
  private readonly turn = randomUUID();
  private executionId: string | undefined;

  constructor(
    private readonly context: AgentContext,
    private readonly task: Task,
    private readonly opening: { question?: string; provenance: Provenance },
    private readonly startedAt: number,
  ) {}

  /** Gives the task's opening question. */
  async open(options: CaptureOptions): Promise<string | undefined> {
    const { executionId, question } = await this.join(options);
    const isActive = await this.task.log(executionId, { turn: this.turn }, options);
    return (isActive && question) || this.opening.question;
  }

  close(outline: Outline, offered: string[]): Promise<CaptureReport> {
    const { queue, queuedTurns } = this.context;
    queuedTurns.set(this.turn, this.task.idempotencyKey);
    const report = queue.add(async ({ signal }) => {
      const options = { signal, manager: null };
      const executionId = this.executionId ?? (await this.join(options)).executionId;
      return (await this.task.log(executionId, { turn: this.turn, outline, offered }, options))
        ? { status: 'appended', executionId }
        : { status: 'skipped', reason: 'task_finished' };
    });
    return report.finally(() => queuedTurns.delete(this.turn));
  }

  /** Adds no steps, but says that nobody need wait for this turn. */
  async withdraw(): Promise<void> {
    if (this.executionId !== undefined) await this.close([], []);
  }

  private async join(options: CaptureOptions) {
    const joined = await this.task.join(this.opening, { ...options, startedAt: this.startedAt });
    this.executionId = joined.executionId;
    return joined;
  }
}
