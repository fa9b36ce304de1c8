import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import project from '../../jest.config.js';

const rootDir = fileURLToPath(new URL('../..', import.meta.url));
const installed = (name) => fileURLToPath(import.meta.resolve(name));
const manifest = JSON.parse(readFileSync(new URL('package.json', import.meta.url), 'utf8'));
const PACKAGES = ['ai/test', ...Object.keys(manifest.devDependencies)];

const agentTests = join(rootDir, 'test/agent');
const usingTheSdk = readdirSync(agentTests)
  .map((name) => join(agentTests, name))
  .filter((file) => file.endsWith('.test.ts'))
  .filter((file) => /from '(ai|\.\/mock-agents\.js)'/.test(readFileSync(file, 'utf8')));

export default {
  ...project,
  rootDir,
  testMatch: [
    ...usingTheSdk,
    '<rootDir>/test/ai-7/*.spec.ts',
    '<rootDir>/test/rules/frameworks-{ai-sdk,providers}.test.ts',
  ],
  moduleNameMapper: {
    ...Object.fromEntries(PACKAGES.map((name) => [`^${name}$`, installed(name)])),
    ...project.moduleNameMapper,
  },
};
