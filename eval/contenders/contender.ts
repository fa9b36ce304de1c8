export interface Run {
  question: string;
  procedure: string;
  success: boolean;
}

/** A design of procedural memory. Each instance starts empty. */
export interface Contender {
  readonly name: string;
  record(run: Run): Promise<void> | void;
  /** The procedure that it puts first, if it offers any. */
  first(question: string): Promise<string | undefined> | string | undefined;
}

export async function recordAll(contender: Contender, runs: Run[]): Promise<void> {
  for (const run of runs) await contender.record(run);
}
