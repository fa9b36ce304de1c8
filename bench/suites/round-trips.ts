import { captureOf, RUN, startMnemosyne, succeed } from '../support/app.js';
import { makeScope } from '../support/corpus.js';
import { printTable, times } from '../support/report.js';
import { timeSideBySide } from '../support/timing.js';
import type { Call } from '../support/timing.js';
import { clusteredTopics } from '../support/vectors.js';

/** The small writes and reads, beside the least that a write can cost. */
export async function timeRoundTrips(): Promise<void> {
  const { store, memory, executions, database, close } = await startMnemosyne({ dimensions: 384 });
  const scope = 'tenant';
  const [row] = makeScope(scope, 1, clusteredTopics(384)).rows;
  const { reasonletId } = await succeed(store.remember(captureOf(row!)));
  const run = { scope, reasonletId, ...RUN };
  const start = { scope, reasonletId, provenance: RUN.provenance, position: { node: 'start' } };
  const { executionId } = await succeed(executions.start(start));
  await database.pool.query(
    'CREATE TABLE bare (id serial PRIMARY KEY, scope text, success boolean)',
  );

  // Each call that needs an earlier one's result comes after it, and never runs more often.
  const recorded: string[] = [];
  const started: string[] = [];
  const calls: Record<string, Call> = {
    'A bare INSERT through pg': () =>
      database.pool.query('INSERT INTO bare (scope, success) VALUES ($1, $2)', [scope, true]),
    'store.recordExecution': async () =>
      recorded.push((await succeed(store.recordExecution(run))).executionId),
    'memory.recordExecution': () => succeed(memory.recordExecution(run)),
    'store.recordFeedback': (i) =>
      succeed(store.recordFeedback({ scope, executionId: recorded[i]!, worked: i % 4 > 0 })),
    'executions.step': (ordinal) =>
      succeed(
        executions.step({ scope, executionId, ordinal, input: { ordinal }, position: { ordinal } }),
      ),
    'executions.start': async () =>
      started.push((await succeed(executions.start(start))).executionId),
    'executions.complete': (i) =>
      succeed(executions.complete({ scope, executionId: started[i]!, outcome: RUN.outcome })),
    'executions.position': () => succeed(executions.position({ scope, executionId })),
    'store.get': () => succeed(store.get({ scope, reasonletId })),
  };

  try {
    const timings = await timeSideBySide(Object.values(calls), {
      rounds: 20,
      roundCalls: 50,
      roundMs: Infinity,
    });
    printTable(
      'Small operations',
      Object.keys(calls).map((name, i) => ({
        Call: name,
        'p50 ms': timings[i]!.p50,
        'p99 ms': timings[i]!.p99,
        'Per second': timings[i]!.perSecond,
        'Of a bare INSERT': times(timings[i]!.p50 / timings[0]!.p50),
      })),
    );
  } finally {
    await close();
  }
}
