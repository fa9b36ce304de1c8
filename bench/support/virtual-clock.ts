/**
 * Real time, except that a `sleep` is added to it and not waited for. Sleeps that begin together
 * overlap. Database work beside a sleep counts in full, so times err on the long side.
 */
export class VirtualClock {
  private skippedMs = 0;
  private readonly timers: { due: number; wake: () => void }[] = [];

  now(): number {
    return performance.now() + this.skippedMs;
  }

  sleep(ms: number): Promise<void> {
    return new Promise((wake) => {
      this.timers.push({ due: this.now() + ms, wake });
      setImmediate(() => this.wakeEarliest());
    });
  }

  /** Leaves out the time that the work takes. */
  async stopFor<T>(work: () => Promise<T>): Promise<T> {
    const began = this.now();
    return work().finally(() => (this.skippedMs -= this.now() - began));
  }

  private wakeEarliest(): void {
    const { due, wake } = this.timers.sort((a, b) => a.due - b.due).shift()!;
    this.skippedMs += Math.max(0, due - this.now());
    wake();
  }
}
