import { waitFor } from './deadline.js';
import type { Deadline } from './deadline.js';

/** Runs up to `size` tasks at once, and the rest in the order of their arrival. */
export class Semaphore {
  private running = 0;
  private readonly waiting = new Set<() => void>();

  constructor(private readonly size: number) {}

  get idle(): boolean {
    return this.running === 0;
  }

  /** The deadline limits the wait for a turn, and not the task. */
  async run<T>(deadline: Deadline, awaited: string, task: () => Promise<T>): Promise<T> {
    deadline.signal?.throwIfAborted();
    if (this.running < this.size) this.running++;
    else await this.waitForTurn(deadline, awaited);
    try {
      return await task();
    } finally {
      this.release();
    }
  }

  private waitForTurn(deadline: Deadline, awaited: string): Promise<void> {
    let start: () => void;
    const turn = new Promise<void>((resolve) => this.waiting.add((start = resolve)));
    return waitFor(turn, deadline, awaited, () => {
      // If it is no longer waiting, it has just been given the turn.
      if (!this.waiting.delete(start)) this.release();
    });
  }

  private release(): void {
    const [next] = this.waiting;
    if (!next) return void this.running--;
    this.waiting.delete(next);
    next();
  }
}
