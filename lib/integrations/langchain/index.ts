export { langChainEmbedder } from './embedder.js';
export { memoryMiddleware, withMemory } from './with-memory.js';
