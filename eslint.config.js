import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** Imports point down this list, never up. */
const LAYERS = ['integrations', 'module', 'memory', 'postgres', 'store', 'model'];

function layerRule(layer, index) {
  const forbidden = [...LAYERS.slice(0, index), ...(layer === 'memory' ? ['postgres'] : [])];
  const patterns = forbidden.map((folder) => ({
    regex: `^(\\.\\./)+${folder}/`,
    message: `lib/${layer} must not import from lib/${folder}.`,
  }));
  const drivers = ['memory', 'store', 'model'].includes(layer) ? ['pg', 'typeorm', 'pgvector'] : [];
  const paths = drivers.map((name) => ({ name, allowTypeImports: true }));
  return {
    files: [`lib/${layer}/**`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns, paths }] },
  };
}

export default defineConfig(
  globalIgnores(['**/dist', 'coverage', '.data']),
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      '@typescript-eslint/no-unused-vars': [
        'error',
        { argsIgnorePattern: '^_', ignoreRestSiblings: true },
      ],
    },
  },
  {
    files: ['lib/**/*.ts', 'migrations/**/*.ts'],
    extends: [typescript.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
  },
  LAYERS.map(layerRule),
);
