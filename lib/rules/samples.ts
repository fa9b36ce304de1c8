/** What one run left for learning rules. */
export interface Sample<Facts> {
  subjectId?: string;
  /** Absent if nobody judged the run. */
  success?: boolean;
  facts: Facts;
}

/** One heavy user must not decide for everyone. */
const RUNS_PER_SUBJECT = 3;

/** The first `size` samples, of which each named subject has at most three. Give the newest first. */
export function windowOf<S extends Sample<unknown>>(samples: S[], size: number): S[] {
  const counts = new Map<string, number>();
  const isWithinShare = ({ subjectId }: S) =>
    subjectId === undefined ||
    counts.set(subjectId, (counts.get(subjectId) ?? 0) + 1).get(subjectId)! <= RUNS_PER_SUBJECT;
  return samples.filter(isWithinShare).slice(0, size);
}

/** Runs with no subject count singly. */
export function countSubjects(samples: Sample<unknown>[]): number {
  return new Set(samples.map((sample) => sample.subjectId ?? sample)).size;
}
