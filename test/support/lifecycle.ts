import { unwrap } from 'nestjs-mnemosyne';
import type { ReasonletExecutions, ReasonletStore } from 'nestjs-mnemosyne';
import { capture, graphOf, newScope, vectorOf } from './fixtures.js';

const DAY_MS = 86_400_000;

export const daysAgo = (days) => new Date(Date.now() - days * DAY_MS);

/** A cutoff after everything so far, even if the server's clock is a little ahead. */
export const soon = () => new Date(Date.now() + 60_000);

export const by = (subjectId) => ({ provenance: { source: 'test', subjectId } });

export const everyCutoff = (cutoff) => ({
  leftoversEndedBefore: cutoff,
  executionsEndedBefore: cutoff,
  cuesCreatedBefore: cutoff,
  reasonletsUnusedSince: cutoff,
});

export const pruned = (counts = {}) => ({
  leftovers: { executions: 0, positions: 0, inputs: 0 },
  executions: 0,
  cues: 0,
  reasonlets: 0,
  more: false,
  ...counts,
});

/** For an UPDATE. It subtracts in UTC, since Citus refuses a result that depends on the time zone. */
export const setBack = (column, interval) =>
  `${column} = (${column} AT TIME ZONE 'UTC' - ${interval}::interval) AT TIME ZONE 'UTC'`;

const TIME_COLUMNS = {
  reasonlets: ['created_at'],
  metrics: ['last_executed_at', 'last_success_at', 'used_until'],
  executions: ['started_at', 'ended_at'],
  cues: ['created_at'],
  positions: ['updated_at'],
  open_runs: ['saved_at'],
  inputs: ['created_at'],
  lessons: ['created_at', 'decided_at', 'last_seen_on'],
  lesson_reports: ['seen_at'],
  erased_subjects: ['erased_at'],
};

export const toRecords = (lines) => lines.map((line) => JSON.parse(line));

/** Short ways to fill and read one scope. Each unwraps its result. */
export function tenant(app, scope = newScope()) {
  const store: ReasonletStore = app.store;
  const executions: ReasonletExecutions = app.executions;
  const ref = ({ executionId }) => ({ scope, executionId });

  async function start(fields = {}, steps = 0) {
    const run = ref(
      unwrap(await executions.start({ scope, ...by(undefined), position: 0, ...fields })),
    );
    for (let ordinal = 0; ordinal < steps; ordinal++) {
      unwrap(await executions.step({ ...run, ordinal, input: { ordinal }, position: ordinal + 1 }));
    }
    return run;
  }

  return {
    scope,
    ref,
    start,

    /** The tool names the procedure. */
    async remember(tool, fields = {}) {
      const input = capture(scope, { graph: graphOf(tool), question: tool, ...fields });
      return unwrap(await store.remember(input));
    },

    async run({ reasonletId }, fields = {}) {
      const { question } = fields as { question?: string };
      const cue = question && { embedding: vectorOf(question) };
      const run = { scope, reasonletId, outcome: { success: true }, ...by(undefined), ...cue };
      return unwrap(await store.recordExecution({ ...run, ...fields }));
    },

    async define(tool, key = tool) {
      const cues = [{ question: tool, embedding: vectorOf(tool) }];
      return unwrap(await store.define({ scope, key, name: tool, graph: graphOf(tool), cues }));
    },

    async completed(fields = {}, steps = 0) {
      const run = await start(fields, steps);
      unwrap(await executions.complete({ ...run, outcome: { success: true }, result: 'done' }));
      return run;
    },

    async failed(fields = {}, steps = 0) {
      const run = await start(fields, steps);
      unwrap(await executions.fail({ ...run, failure: 'timed out' }));
      return run;
    },

    execution: async (run) => unwrap(await executions.get(ref(run))),
    reasonlet: async ({ reasonletId }) => unwrap(await store.get({ scope, reasonletId })).reasonlet,
    metrics: async ({ reasonletId }) => unwrap(await store.get({ scope, reasonletId })).metrics,
    hasReasonlet: async ({ reasonletId }) => (await store.get({ scope, reasonletId })).ok,
    hasExecution: async (run) => (await executions.get(ref(run))).ok,
    prune: async (policy, options?) => unwrap(await store.prune({ scope, ...policy }, options)),
    erase: async (subjectId) => unwrap(await store.eraseSubject({ scope, subjectId })),
    lines: async (): Promise<string[]> => unwrap(await store.exportScope({ scope })).toArray(),

    async records(type) {
      return toRecords(await this.lines()).filter((record) => record.type === type);
    },

    /** Moves all that the scope holds into the past. */
    async age(days) {
      for (const [table, columns] of Object.entries(TIME_COLUMNS)) {
        const earlier = columns.map((column) => setBack(column, '$2'));
        await app.dataSource.query(`UPDATE mnemosyne.${table} SET ${earlier} WHERE scope = $1`, [
          scope,
          `${24 * days} hours`,
        ]);
      }
    },
  };
}
