const MiB = 1024 * 1024;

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
  dimensions: 4_000,
} as const;
