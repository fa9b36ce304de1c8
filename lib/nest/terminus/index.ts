import { checkPeerVersions } from '../../module/optional-peers.js';

checkPeerVersions('terminus');

export { MnemosyneHealthIndicator } from './mnemosyne.health.js';
