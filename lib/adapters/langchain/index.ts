import { checkPeerVersions } from '../../module/optional-peers.js';

checkPeerVersions('langchain');

export { langChainEmbedder } from './embedder.js';
export { memoryMiddleware, withMemory } from './with-memory.js';
export type { WithMemory } from './with-memory.js';
