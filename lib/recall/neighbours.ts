import type { Candidate, CueDetails } from '../store/store.types.js';
import { wordsOf } from './words.js';

/** How many cues of one lineage a named subject contributes, when others have cues near too. */
const CUES_PER_SUBJECT = 3;
/** More than a usual read holds. Weighing a crowded read's further cues would only cost time. */
const CUES_PER_LINEAGE = 64;

/** A cue near the question. */
export interface Neighbour extends Partial<CueDetails> {
  candidate: Candidate;
  /** Its cosine similarity to the question. */
  similarity: number;
  /** Empty if its text is unknown. */
  words: string[];
}

/** The cues to weigh, a list for each candidate, nearest first. */
export function neighboursOf(candidates: Candidate[]): Neighbour[][] {
  const subjects = new Set(
    candidates.flatMap(({ details = [] }) => details.map(({ subjectId }) => subjectId)),
  );
  const share = subjects.size > 1 ? CUES_PER_SUBJECT : Infinity;

  return candidates.map((candidate) => {
    const { similarities, details } = candidate;
    if (!details) return [{ candidate, similarity: similarities[0]!, words: [] }];

    const taken = new Map<string, number>();
    const neighbours: Neighbour[] = [];
    details.forEach((cue, index) => {
      if (neighbours.length === CUES_PER_LINEAGE) return;
      if (cue.subjectId !== undefined) {
        // The turns of one conversation are no repeats of each other.
        const key = `${cue.turn?.[0] ?? 0} ${cue.subjectId}`;
        taken.set(key, (taken.get(key) ?? 0) + 1);
        if (taken.get(key)! > share) return;
      }
      const { sketch, question, subjectId, reasonletId, turn } = cue;
      const [similarity, words] = [similarities[index]!, wordsOf(question ?? '')];
      neighbours.push({
        candidate,
        similarity,
        words,
        sketch,
        question,
        subjectId,
        reasonletId,
        turn,
      });
    });
    return neighbours;
  });
}
