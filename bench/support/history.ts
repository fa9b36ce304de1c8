import type { BenchDatabase } from './database.js';

// A million calls would take longer than everything that is measured, so history is written in SQL.

/** Adds finished runs of a Reasonlet, a second apart and long ago, for 1,000 subjects in turn. */
export async function addRuns(
  { pool }: BenchDatabase,
  scope: string,
  reasonletId: string,
  runs: number,
) {
  await pool.query(
    `WITH counted AS (
       UPDATE mnemosyne.metrics SET runs = runs + $3, successes = successes + $3
       WHERE (scope, reasonlet_id) = ($1, $2)
     )
     INSERT INTO mnemosyne.executions
       (scope, id, reasonlet_id, started_at, ended_at, agent_success, source, subject_id)
     SELECT $1, gen_random_uuid(), $2, at, at, true, 'bench', 'subject-' || n % 1000
     FROM generate_series(1, $3::integer) n,
          LATERAL (SELECT timestamptz '2020-01-01' + n * interval '1 second' AS at) run`,
    [scope, reasonletId, runs],
  );
}

/** Adds a year of runs by 200,000 subjects under a holdout of 0.1, in which memory gains ten points. */
export async function addDrawnRuns(
  pool: { query(sql: string, values: unknown[]): Promise<unknown> },
  scope: string,
  runs: number,
) {
  await pool.query(
    `INSERT INTO mnemosyne.executions
       (scope, id, started_at, ended_at, agent_success, source, subject_id, holdout, withheld,
        draw_bucket, errored, tool_calls, tool_errors, tokens, working_ms, advice_given, advice_followed)
     SELECT $1, gen_random_uuid(), at, at, random() < CASE WHEN withheld THEN 0.7 ELSE 0.8 END,
            'bench', subject, 0.1, withheld, hashtext(subject) & 1023, false,
            n % 7, n % 2, 1000 + n % 5000, 10000 * random(), n % 4, n % 2
     FROM generate_series(1, $2::integer) n,
          LATERAL (SELECT timestamptz '2020-01-01' + n * interval '365 days' / $2 AS at,
                          'subject-' || abs(hashint4(n) % 200000) AS subject) run,
          LATERAL (SELECT abs(hashtext(subject || 'draw') % 10) = 0 AS withheld) draw`,
    [scope, runs],
  );
}
