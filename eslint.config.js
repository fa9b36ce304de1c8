import { readdirSync } from 'node:fs';
import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** The folders of lib/. Imports point down this list, and never up or along a line. */
const LAYERS = [
  ['cli'],
  ['adapters', 'console', 'logs', 'nest'],
  ['agent', 'embedded'],
  ['module'],
  ['memory', 'postgres'],
  ['playbook'],
  ['advice', 'rules'],
  ['privacy', 'recall'],
  ['store', 'transcript'],
  ['model'],
];
const MODULE_LEVEL = LAYERS.findIndex((layer) => layer.includes('module'));
/** Each of their subfolders is a subpath with peers of its own, so none imports another. */
const GROUPS = ['adapters', 'nest'];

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

function layerRules(folder, level) {
  const forbidden = LAYERS.slice(0, level + 1)
    .flat()
    .filter((name) => name !== folder);
  const patterns = [
    ...OUTSIDE_THE_PACKAGE,
    ...(forbidden.length > 0
      ? [folders(forbidden, `lib/${folder} imports only from the layers below it.`)]
      : []),
  ];
  if (GROUPS.includes(folder)) {
    const members = readdirSync(new URL(`lib/${folder}`, import.meta.url));
    const siblings = folders(members, 'Subpaths must not import each other.');
    return restrict(`lib/${folder}/**`, [...patterns, siblings]);
  }
  const drivers =
    level > MODULE_LEVEL && folder !== 'postgres' ? ['pg', 'typeorm', 'pgvector'] : [];
  const paths = drivers.map((name) => ({ name, allowTypeImports: true }));
  return restrict(`lib/${folder}/**`, patterns, paths);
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
        { argsIgnorePattern: '^_', varsIgnorePattern: '^_$', ignoreRestSiblings: true },
      ],
    },
  },
  {
    files: ['{lib,migrations,sample-app}/**/*.{ts,cts,tsx}'],
    // Their frameworks' types are installed only for test/ai-7.
    ignores: ['lib/adapters/{mastra,openai-agents}/**'],
    extends: [typescript.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
  },
  restrict('lib/*.ts', [
    ...OUTSIDE_THE_PACKAGE,
    {
      regex: `^\\./(${LAYERS.slice(0, MODULE_LEVEL).flat().join('|')})/`,
      message: 'The root import must load no optional peer.',
    },
  ]),
  LAYERS.map((layer, level) => layer.map((folder) => layerRules(folder, level))),
  restrict('lib/adapters/{ai-sdk,langchain,mastra,openai-agents}/**', [
    ...OUTSIDE_THE_PACKAGE,
    {
      regex: '^\\.\\./(?!\\.\\./(index|agent/index|module/optional-peers)\\.js$)',
      message: "A framework's adapter uses only what the package exports, as a user's own would.",
    },
  ]),
  restrict('{eval,bench,stress}/**', [folders(['sample-app'], 'The sample is for readers alone.')]),
  restrict('sample-app/**', [folders(['lib'], 'Import the package by its name, as users do.')]),
);
