import type { QueryRunner } from 'typeorm';
import { Migration } from './migration.js';

/** The `request_digest` by which schema 12 told an agent's task from a host's execution. */
const TASK_DIGEST = '9aae63ebb71992854bd7a2a3c1b43c39a44ce2599fc6c4121ab823a94d703892';

/** An agent's run has tables of its own until it is finished. */
export class OpenRuns0015 extends Migration {
  readonly id = '0015-open-runs';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE mnemosyne.open_runs (
        scope        text COLLATE "C" NOT NULL,
        execution_id uuid NOT NULL,
        -- Also the revision that a writer names.
        saved_at     timestamptz NOT NULL,
        -- From then on any replica may ask for its verdict or, if it has no ending, cancel it.
        due_at       timestamptz,
        ending       text,
        PRIMARY KEY (scope, execution_id),
        FOREIGN KEY (scope, execution_id) REFERENCES mnemosyne.executions ON DELETE CASCADE
      ) WITH (fillfactor = 70);
      CREATE INDEX open_runs_due ON mnemosyne.open_runs (due_at) WHERE due_at IS NOT NULL;
      ALTER TABLE mnemosyne.open_runs ALTER ending SET STATISTICS 0;

      CREATE TABLE mnemosyne.turns (
        scope        text COLLATE "C" NOT NULL,
        execution_id uuid NOT NULL,
        id           text COLLATE "C" NOT NULL,
        ordinal      integer NOT NULL,
        -- While the turn runs: when it is taken for lost.
        runs_until   timestamptz,
        content      text NOT NULL,
        PRIMARY KEY (scope, execution_id, id),
        FOREIGN KEY (scope, execution_id) REFERENCES mnemosyne.open_runs ON DELETE CASCADE
      ) WITH (fillfactor = 70);
      ALTER TABLE mnemosyne.turns ALTER content SET STATISTICS 0;

      INSERT INTO mnemosyne.open_runs (scope, execution_id, saved_at, due_at)
      SELECT e.scope, e.id, p.updated_at, e.verdict_due_at
      FROM mnemosyne.executions e
      JOIN mnemosyne.positions p ON (p.scope, p.execution_id) = (e.scope, e.id)
      WHERE e.status = 'active'
        AND (e.verdict_due_at IS NOT NULL OR e.request_digest = '${TASK_DIGEST}');

      -- The host's codec may have encoded the state, so it moves whole, and its next save splits it.
      WITH moved AS (
        DELETE FROM mnemosyne.positions p USING mnemosyne.open_runs o
        WHERE (p.scope, p.execution_id) = (o.scope, o.execution_id)
        RETURNING p.scope, p.execution_id, p.position
      )
      INSERT INTO mnemosyne.turns (scope, execution_id, id, ordinal, content)
      SELECT scope, execution_id, 'state of 0.2.0', 0, position FROM moved;

      ALTER TABLE mnemosyne.executions DROP COLUMN verdict_due_at;
    `);
  }
}
