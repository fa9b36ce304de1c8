import { checkPeerVersions } from '../../module/optional-peers.js';

checkPeerVersions('openai-agents');
