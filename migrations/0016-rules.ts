import type { QueryRunner } from 'typeorm';
import { Migration } from './migration.js';

/** Checks and prefetch, and what runs leave for learning them. */
export class Rules0016 extends Migration {
  readonly id = '0016-rules';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE mnemosyne.rules (
        scope      text COLLATE "C" NOT NULL,
        -- A hash of the spec.
        id         uuid NOT NULL,
        spec       jsonb NOT NULL,
        origin     text NOT NULL CHECK (origin IN ('learned', 'person')),
        status     text NOT NULL CHECK (status IN ('active', 'pending_review', 'retired')),
        evidence   jsonb,
        -- The texts in its spec, by the hashes that stand for them in runs' facts.
        terms      jsonb,
        created_at timestamptz NOT NULL,
        -- When runs last supported it, and when a person last decided on it.
        learned_at timestamptz,
        decided_at timestamptz,
        PRIMARY KEY (scope, id)
      );
      ALTER TABLE mnemosyne.rules
        ALTER spec SET STATISTICS 0,
        ALTER evidence SET STATISTICS 0,
        ALTER terms SET STATISTICS 0;

      CREATE TABLE mnemosyne.run_facts (
        scope        text COLLATE "C" NOT NULL,
        execution_id uuid NOT NULL,
        ended_at     timestamptz NOT NULL,
        -- Otherwise they count only towards rules that wait for review.
        trusted      boolean NOT NULL,
        facts        jsonb NOT NULL,
        PRIMARY KEY (scope, execution_id),
        FOREIGN KEY (scope, execution_id) REFERENCES mnemosyne.executions ON DELETE CASCADE
      );
      ALTER TABLE mnemosyne.run_facts ALTER facts SET STATISTICS 0;

      -- They repeat a part of the record, for the impact report, which reads its index alone.
      ALTER TABLE mnemosyne.executions
        ADD COLUMN model_calls integer,
        ADD COLUMN prefetched_calls smallint,
        ADD COLUMN held_calls smallint;
      DROP INDEX mnemosyne.executions_drawn;
      -- In the order of the report's groups. Weeks begin on Mondays, as the fifth day of 1970 was one.
      CREATE INDEX executions_drawn ON mnemosyne.executions
        (scope, date_bin('7 days', started_at, to_timestamp(345600)), holdout, withheld, draw_bucket)
        INCLUDE (started_at, working_ms, tokens, model_calls, tool_calls, tool_errors, prefetched_calls,
                 held_calls, advice_given, advice_followed, errored, effective_success, source)
        WHERE holdout IS NOT NULL;
    `);
  }
}
