import { checkPeerVersions } from '../module/optional-peers.js';

checkPeerVersions('embedded');

export { createEmbeddedDataSource } from './embedded.data-source.js';
export type { EmbeddedOptions } from './embedded.data-source.js';
