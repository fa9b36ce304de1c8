import { readdirSync } from 'node:fs';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** Imports point down this list, never up. */
const LAYERS = ['integrations', 'module', 'memory', 'postgres', 'store', 'model'];
const INTEGRATIONS = readdirSync(new URL('lib/integrations', import.meta.url));
/** Integrations stand alone, but for these, which are built on the ones listed. */
const BUILT_ON = {
  'ai-sdk': ['agent'],
  cli: ['agent', 'embedded'],
  console: ['agent'],
  langchain: ['agent'],
  mcp: ['agent'],
  testing: ['agent', 'embedded'],
};

const folders = (names, message) => ({ regex: `^(\\.\\./)+(${names.join('|')})/`, message });

const OUTSIDE_THE_PACKAGE = [
  folders(['sample-app', 'test', 'bench', 'eval', 'stress', 'scripts'], 'It is not published.'),
  { regex: '^nestjs-mnemosyne(/|$)', message: 'Inside the package, import by path.' },
];

/** A later entry for the same file replaces an earlier one, so each lists all of its limits. */
function restrict(files, patterns, paths = []) {
  const rule = ['error', { patterns, paths }];
  return { files: [files], rules: { '@typescript-eslint/no-restricted-imports': rule } };
}

function layerRule(layer, index) {
  const forbidden = [...LAYERS.slice(0, index), ...(layer === 'memory' ? ['postgres'] : [])];
  const above = forbidden.map((name) =>
    folders([name], `lib/${layer} must not import from lib/${name}.`),
  );
  const drivers = ['memory', 'store', 'model'].includes(layer) ? ['pg', 'typeorm'] : [];
  const paths = drivers.map((name) => ({ name, allowTypeImports: true }));
  return restrict(`lib/${layer}/**`, [...OUTSIDE_THE_PACKAGE, ...above], paths);
}

function integrationRule(integration) {
  const allowed = [integration, ...(BUILT_ON[integration] ?? [])];
  const others = INTEGRATIONS.filter((name) => !allowed.includes(name));
  const spellings = others.flatMap((name) => [name, `integrations/${name}`]);
  const siblings = folders(spellings, 'Integrations must not import each other.');
  return restrict(`lib/integrations/${integration}/**`, [...OUTSIDE_THE_PACKAGE, siblings]);
}

export default defineConfig(
  globalIgnores(['**/dist', '**/*.generated.*', 'coverage', '.data']),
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
    files: ['{lib,migrations,sample-app}/**/*.{ts,cts,tsx}'],
    extends: [typescript.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
  },
  restrict('lib/*.ts', [
    ...OUTSIDE_THE_PACKAGE,
    { regex: '^\\./integrations/', message: 'The root import must load no optional peer.' },
  ]),
  LAYERS.map(layerRule),
  INTEGRATIONS.map(integrationRule),
  restrict('{eval,bench,stress}/**', [folders(['sample-app'], 'The sample is for readers alone.')]),
  restrict('sample-app/**', [folders(['lib'], 'Import the package by its name, as users do.')]),
);
