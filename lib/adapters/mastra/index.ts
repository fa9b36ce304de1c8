import { checkPeerVersions } from '../../module/optional-peers.js';

checkPeerVersions('mastra');

export { withMemory } from './with-memory.js';
export type { WithMemory } from './with-memory.js';
