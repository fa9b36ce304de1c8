import type { QueryRunner } from 'typeorm';
import { Migration } from './migration.js';

/**
 * An erased person's marker lasts, and belongs to a scope, so that an export can carry it. Counters
 * say where their runs were first counted, so that an import can tell which are new.
 */
export class LastingErasure0013 extends Migration {
  readonly id = '0013-lasting-erasure';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- Locks out 0.2.0 from here on, and not only once its functions have been replaced.
      UPDATE mnemosyne.settings SET value = '13' WHERE key = 'min_binary_schema';

      -- The digest covers the key and the subject. An imported marker keeps the key of its source.
      CREATE TABLE mnemosyne.erased_subjects (
        scope     text COLLATE "C" NOT NULL,
        key       text COLLATE "C" NOT NULL,
        digest    bytea NOT NULL,
        erased_at timestamptz NOT NULL,
        PRIMARY KEY (scope, key, digest)
      );
      ALTER TABLE mnemosyne.erased_subjects
        ALTER scope SET (n_distinct = 1),
        ALTER key SET STATISTICS 0,
        ALTER digest SET STATISTICS 0;

      -- From now on only a scope's marker goes here. The rows so far do not show their scope, nor
      -- whether they are a person's, so they stay where they are and never expire.
      ALTER TABLE mnemosyne.erasure_markers ADD COLUMN expires_at timestamptz;
      DROP INDEX mnemosyne.erasure_markers_by_age;
      CREATE INDEX erasure_markers_by_expiry ON mnemosyne.erasure_markers (expires_at);

      ALTER TABLE mnemosyne.metrics
        ADD COLUMN origin uuid NOT NULL DEFAULT gen_random_uuid(),
        ADD COLUMN runs_by_origin jsonb;
      UPDATE mnemosyne.metrics SET runs_by_origin = jsonb_build_object('earlier', last_run_number)
      WHERE last_run_number > 0;
    `);
  }
}
