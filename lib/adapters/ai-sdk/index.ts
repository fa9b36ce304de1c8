import { checkPeerVersions } from '../../module/optional-peers.js';

checkPeerVersions('ai-sdk');

export { aiSdkEmbedder } from './embedder.js';
export { aiSdkEvaluator } from './evaluator.js';
export { HeldCallError } from './held-calls.js';
export { findProcedure } from './tools.js';
export { withMemory } from './with-memory.js';
export type { EvaluatorSettings } from './evaluator.js';
export type { WithMemory } from './with-memory.js';
