/** Counts how often each name came up. */
export class Tally {
  private readonly counts = new Map<string, number>();

  add(names: Iterable<string>): this {
    for (const name of names) this.counts.set(name, this.countOf(name) + 1);
    return this;
  }

  countOf(name: string): number {
    return this.counts.get(name) ?? 0;
  }

  get names(): string[] {
    return [...this.counts.keys()];
  }

  /** The most frequent first. */
  get entries(): string[] {
    return [...this.counts]
      .sort(([, a], [, b]) => b - a)
      .map(([name, count]) => `${name} (${count})`);
  }

  toString(): string {
    return this.entries.join(', ');
  }
}
