import { checkPeerVersions } from '../../module/optional-peers.js';

checkPeerVersions('mcp');

export { MnemosyneMcpModule } from './mnemosyne-mcp.module.js';
export type { McpAsyncOptions, McpGrant, McpOptions, McpServerOptions } from './mcp.options.js';
