import { availableParallelism } from 'node:os';

export default {
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  testTimeout: 120_000,
  // More would use up the connections of a server with default settings.
  maxWorkers: Math.min(4, availableParallelism()),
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
