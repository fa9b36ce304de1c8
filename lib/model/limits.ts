const MiB = 1024 * 1024;

/** How much of a text ranking compares word by word. */
export const COMPARED_CHARACTERS = 2_000;

/** Input past any of these is refused with `Validation`. */
export const LIMITS = {
  identifierCharacters: 256,
  textCharacters: 32_000,
  tags: 64,
  graphNodes: 500,
  graphEdges: 2_000,
  graphBytes: MiB,
  graphDepth: 32,
  payloadBytes: 4 * MiB,
  payloadDepth: 128,
  pageSize: 200,
  definitionQuestions: 64,
  instructionCharacters: 20_000,
  turns: 16,
  lessonCharacters: 400,
  /** The failed calls of one run that may become lessons. */
  toolErrors: 32,
  changedArguments: 8,
  /** Steps, and advised model calls, in a run's record. */
  recordEntries: 1_000,
  /** Procedures, tools or lessons in one piece of recorded advice. */
  recordedAdviceItems: 50,
  dimensions: 4_000,
} as const;

export interface Range {
  min: number;
  max: number;
}

/** The values that numeric options take, whether the module, a call or the CLI is given them. */
export const RANGES = {
  dimensions: { min: 1, max: LIMITS.dimensions },
  hnswM: { min: 2, max: 100 },
  hnswEfConstruction: { min: 4, max: 1_000 },
  /** How many matches a recall gives. */
  top: { min: 1, max: 50 },
  /** Up to the longest delay that `setTimeout` takes. */
  milliseconds: { min: 1, max: 2 ** 31 - 1 },
} as const satisfies Record<string, Range>;

export const HNSW_RULE = 'at least twice hnswM';

/** pgvector refuses to build an index that breaks {@link HNSW_RULE}. */
export function meetsHnswRule(options: { hnswM: number; hnswEfConstruction: number }): boolean {
  return options.hnswEfConstruction >= 2 * options.hnswM;
}
