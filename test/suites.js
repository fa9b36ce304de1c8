// Files and folders of test/, without `.test.ts`. MNEMOSYNE_TEST_SUITE names the list to run.
export const SUITES = {
  /** Large tables, statistics over many runs, and older servers. `npm test` leaves them out. */
  slow: [
    'deployment/versions',
    'eval/',
    'impact/planted-effects',
    'logs/large-files',
    'ranking/suits-any-model',
    'retention/cost-with-stale-statistics',
    'search/any-model',
    'search/indexing-in-the-background',
    'search/large-tables',
    'search/recall-in-a-crowd',
  ],

  /** What needs a Citus coordinator with two workers. `npm test` leaves it out. */
  citus: ['citus/'],

  /** What could lean on a session: locks, settings, cursors, cancelling, and the migrator. */
  pooled: [
    'agent/races-of-a-task',
    'erasure/erasing-beside-captures',
    'faults/database-errors',
    'migrations/migrate',
    'migrations/racing-processes',
    'operations/rebuild-index',
    'operations/reembed-beside-transactions',
    'reasonlets/races',
    'retention/prune-skips-locked-rows',
    'tenants/blocked-calls',
    'tenants/with-tenant',
    'transactions/',
    'transfer/streams-and-connections',
  ],

  /** What could need a second connection, or meet PGlite's own clock, build or lack of a cancel. */
  embedded: [
    'agent/late-verdicts',
    'agent/tasks',
    'erasure/capturing-right-after',
    'faults/database-errors',
    'input/content',
    'migrations/typeorm',
    'operations/rebuild-index',
    'reasonlets/paging',
    'search/exact-order',
    'tenants/with-tenant',
    'transactions/cancellation',
    'transactions/manager',
    'transfer/streams-and-connections',
    'upgrade/data-of-0.2.0',
  ],
};
