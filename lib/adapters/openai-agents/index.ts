import { checkPeerVersions } from '../../module/optional-peers.js';

checkPeerVersions('openai-agents');

export { withMemory } from './with-memory.js';
export type { WithMemory } from './with-memory.js';
