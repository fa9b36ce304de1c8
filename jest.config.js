import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { SUITES } from './test/suites.js';

const pathOf = (entry) => `test/${entry}${entry.endsWith('/') ? '' : '.test.ts'}`;
const globOf = (entry) => `<rootDir>/${pathOf(entry).replace(/\/$/, '/**/*.test.ts')}`;

function filesOf(suite) {
  const entries = SUITES[suite];
  if (!entries) throw new Error(`MNEMOSYNE_TEST_SUITE must be one of ${Object.keys(SUITES)}`);
  const gone = entries.filter((entry) => !existsSync(new URL(pathOf(entry), import.meta.url)));
  if (gone.length > 0) throw new Error(`test/suites.js lists what is not there: ${gone}`);
  return { testMatch: entries.map(globOf) };
}

/** A slow file, or one for Citus, runs only if the command line has its path. */
function everydayFiles() {
  const isNamed = (entry) =>
    process.argv.slice(2).some((argument) => `${argument}/`.includes(entry));
  const leftOut = [...SUITES.slow, ...SUITES.citus].filter((entry) => !isNamed(entry));
  return {
    testMatch: ['**/*.test.ts'],
    testPathIgnorePatterns: [
      '/node_modules/',
      ...leftOut.map((entry) => `<rootDir>/${pathOf(entry)}`),
    ],
  };
}

const suite = process.env.MNEMOSYNE_TEST_SUITE;

export default {
  roots: ['<rootDir>/test'],
  ...(suite ? filesOf(suite) : everydayFiles()),
  testTimeout: 120_000,
  // One more than the cores, since tests wait for leases and time-outs. More than four would use up
  // the connections of a server with default settings.
  maxWorkers: Math.min(4, availableParallelism() + 1),
  // Jest never frees the ES modules of a finished test file.
  workerIdleMemoryLimit: '1GB',
  testEnvironment: '<rootDir>/test/support/environment.js',
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.c?ts$': ['ts-jest', { useESM: true, tsconfig: 'test/tsconfig.json' }] },
  // Tests import the package by its name, as users do.
  moduleNameMapper: {
    '^nestjs-mnemosyne$': '<rootDir>/lib/index.ts',
    '^nestjs-mnemosyne/(.+)$': ['', 'adapters/', 'nest/'].map(
      (folder) => `<rootDir>/lib/${folder}$1/index.ts`,
    ),
    '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1.ts'],
    '^(\\.{1,2}/.*)\\.cjs$': ['$1.cjs', '$1.cts'],
  },
};
