import semver from 'semver';
import { installedVersion } from './installed-version.cjs';

/**
 * The versions that each subpath works with. `package.json` allows any, because npm refuses to
 * install beside an optional peer that is out of range, even in an app that never loads the subpath.
 */
export const OPTIONAL_PEERS = {
  'ai-sdk': { ai: '6 || 7' },
  embedded: {
    // Each build of the extension is made for exactly one PGlite.
    '@electric-sql/pglite': '0.6.3',
    '@electric-sql/pglite-pgvector': '0.1.3',
    'fs-native-extensions': '^1.5.1',
  },
  langchain: { '@langchain/core': '^1.5.0', langchain: '^1.6.0' },
  mastra: { '@mastra/core': '^1.85.0' },
  mcp: { '@modelcontextprotocol/node': '^2.1.2', '@modelcontextprotocol/server': '^2.6.0' },
  'openai-agents': { '@openai/agents': '^0.20.0' },
  schedule: { '@nestjs/schedule': '5 || 6 || 12' },
  terminus: { '@nestjs/terminus': '11 || 12' },
};

/** Throws if the app has a version of one of the subpath's peers that is not supported. */
export function checkPeerVersions(subpath: keyof typeof OPTIONAL_PEERS): void {
  for (const [name, range] of Object.entries(OPTIONAL_PEERS[subpath])) {
    const found = installedVersion(name);
    if (!found || semver.satisfies(found, range, { includePrerelease: true })) continue;
    throw new Error(
      `nestjs-mnemosyne/${subpath} needs ${name} ${range}, but ${found} is installed. ` +
        `Run: npm install --save-exact "${name}@${range}"`,
    );
  }
}
