import { graphDigest } from '../model/graph.js';
import { uuidOf } from '../model/json.js';
import type { PlaybookLesson, PlaybookProcedure } from '../model/playbook.js';
import type { Rule } from '../model/rule.js';
import { estimateCosine } from '../recall/sketch-cosine.js';

/** A question of an inherited procedure. */
export interface InheritedCue {
  question: string;
  embedding: Float32Array;
  sketch: Int32Array;
}

export interface InheritedProcedure extends PlaybookProcedure {
  /** The id that a scope's copy of it has, or will have. */
  id: string;
  graphDigest: string;
  decidedAt: Date;
  cues: InheritedCue[];
}

export interface NearCue extends Omit<InheritedCue, 'embedding'> {
  key: string;
  similarity: number;
}

export interface NearQuery extends Omit<InheritedCue, 'question'> {
  intent?: string;
  minSimilarity: number;
  limit: number;
}

/** Every other id is a UUID of version 4, so this one tells that a call may need a copy. */
const UUID_VERSION = { at: 14, inherited: '8' };

export const isInheritedId = (id: unknown): id is string =>
  typeof id === 'string' && id[UUID_VERSION.at] === UUID_VERSION.inherited;

function idOf(key: string, digest: string): string {
  const { at, inherited } = UUID_VERSION;
  const id = uuidOf([key, digest]);
  return `${id.slice(0, at)}${inherited}${id.slice(at + 1, 19)}8${id.slice(20)}`;
}

export function toInherited(
  procedure: Omit<InheritedProcedure, 'id' | 'graphDigest'>,
): InheritedProcedure {
  const digest = graphDigest(procedure.graph);
  return { ...procedure, id: idOf(procedure.key, digest), graphDigest: digest };
}

/** What a parent passes on, at one revision. It is searched in this process, and never changed. */
export class Inheritance {
  static readonly NONE = new Inheritance('', new Map(), [], []);

  constructor(
    readonly revision: string,
    /** By key. */
    readonly procedures: ReadonlyMap<string, InheritedProcedure>,
    readonly lessons: (PlaybookLesson & { id: string })[],
    /** Only active ones. */
    readonly rules: Rule[],
  ) {}

  withId(id: string): InheritedProcedure | undefined {
    return [...this.procedures.values()].find((procedure) => procedure.id === id.toLowerCase());
  }

  /** As the database does it: sketches choose the nearest cues, and vectors score them. Best first. */
  nearestCues({ embedding, sketch, intent, minSimilarity, limit }: NearQuery): NearCue[] {
    const closest: { key: string; cue: InheritedCue; estimate: number }[] = [];
    for (const { key, cues, intent: own } of this.procedures.values()) {
      if (intent !== undefined && own !== intent) continue;
      for (const cue of cues) {
        const estimate = estimateCosine(sketch, cue.sketch);
        if (closest.length === limit && estimate <= closest[limit - 1]!.estimate) continue;
        const place = closest.findLastIndex((other) => other.estimate >= estimate) + 1;
        closest.splice(place, 0, { key, cue, estimate });
        if (closest.length > limit) closest.pop();
      }
    }
    const nearest = closest
      .map(({ key, cue }) => ({
        key,
        question: cue.question,
        sketch: cue.sketch,
        similarity: cosine(embedding, cue.embedding),
      }))
      .sort((a, b) => b.similarity - a.similarity);
    const keys = new Set(
      nearest.flatMap((cue) => (cue.similarity >= minSimilarity ? cue.key : [])),
    );
    return nearest.filter(({ key }) => keys.has(key));
  }
}

function cosine(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i]! * b[i]!;
  return Math.max(-1, Math.min(1, sum));
}
