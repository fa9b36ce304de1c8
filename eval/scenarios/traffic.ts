import { createHash } from 'node:crypto';
import type { Run } from '../contenders/contender.js';
import { inScope, inSplit } from '../input/rows.js';
import type { LabelledQuestion } from '../input/rows.js';

/** How often a label's two procedures work. */
export const RIVAL_SUCCESS = { better: 0.9, worse: 0.4 };

/** A number from 0 to 1 that depends on nothing but `keys`, so every contender meets the same luck. */
export function draw(...keys: (string | number)[]): number {
  return createHash('sha256').update(JSON.stringify(keys)).digest().readUInt32LE() / 2 ** 32;
}

export function shuffledTraining(rows: LabelledQuestion[], seed: number): LabelledQuestion[] {
  return inSplit(rows, 'train')
    .filter(inScope)
    .map((row, index) => ({ row, place: draw(seed, 'order', index) }))
    .sort((a, b) => a.place - b.place)
    .map(({ row }) => row);
}

/** The better of a label's procedures goes by the label itself. */
export function worseRivalOf(label: string): string {
  return `${label}\nworse`;
}

export function soleRuns(training: LabelledQuestion[]): Run[] {
  return training.map(({ text, label }) => ({ question: text, procedure: label, success: true }));
}

/** Each label's two procedures take turns at its questions. */
export function rivalRuns(training: LabelledQuestion[], seed: number): Run[] {
  const turns = new Map<string, number>();
  return training.map(({ text, label }, index) => {
    const turn = turns.get(label) ?? Math.round(draw(seed, 'first turn', label));
    turns.set(label, turn + 1);
    const rival = turn % 2 === 0 ? 'better' : 'worse';
    return {
      question: text,
      procedure: rival === 'better' ? label : worseRivalOf(label),
      success: draw(seed, 'outcome', index) < RIVAL_SUCCESS[rival],
    };
  });
}
