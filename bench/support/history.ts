/**
 * Adds a year of runs by 200,000 subjects under a holdout of 0.1, in which memory gains ten points.
 * They are spread over the scope's procedures.
 * It writes SQL, since as many calls would take longer than everything that is measured.
 */
export async function addDrawnRuns(
  pool: { query(sql: string, values: unknown[]): Promise<unknown> },
  scope: string,
  runs: number,
) {
  await pool.query(
    `INSERT INTO mnemosyne.executions
       (scope, id, reasonlet_id, started_at, ended_at, agent_success, source, subject_id, holdout, withheld,
        draw_bucket, errored, tool_calls, tool_errors, tokens, working_ms, advice_given, advice_followed)
     SELECT $1, gen_random_uuid(), ids[1 + n % cardinality(ids)], at, at,
            random() < CASE WHEN withheld THEN 0.7 ELSE 0.8 END,
            'bench', subject, 0.1, withheld, hashtext(subject) & 1023, false,
            n % 7, n % 2, 1000 + n % 5000, 10000 * random(), n % 4, n % 2
     FROM generate_series(1, $2::integer) n,
          (SELECT array_agg(id) AS ids FROM mnemosyne.reasonlets WHERE scope = $1) procedures,
          LATERAL (SELECT timestamptz '2020-01-01' + n * interval '365 days' / $2 AS at,
                          'subject-' || abs(hashint4(n) % 200000) AS subject) run,
          LATERAL (SELECT abs(hashtext(subject || 'draw') % 10) = 0 AS withheld) draw`,
    [scope, runs],
  );
}
