import type { QueryRunner } from 'typeorm';
import { Migration } from './migration.js';

/** A lesson from an error is shown by itself only if it is about no one case, and still applies. */
export class LessonEvidence0014 extends Migration {
  readonly id = '0014-lesson-evidence';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- A few bits of a hash of the call's arguments. NULL if the error's text was never checked.
      ALTER TABLE mnemosyne.lesson_reports ADD COLUMN arguments_bucket smallint;
      ALTER TABLE mnemosyne.lesson_reports ALTER arguments_bucket SET STATISTICS 0;

      -- Where in the run the error was met, and the points at which several subjects met it.
      ALTER TABLE mnemosyne.lesson_reports ADD COLUMN met_at jsonb;
      ALTER TABLE mnemosyne.lessons ADD COLUMN usual_points jsonb;
      ALTER TABLE mnemosyne.lesson_reports ALTER met_at SET STATISTICS 0;
      ALTER TABLE mnemosyne.lessons ALTER usual_points SET STATISTICS 0;

      -- The calls of its tool that have worked since its error was last met.
      ALTER TABLE mnemosyne.lessons ADD COLUMN good_calls integer NOT NULL DEFAULT 0;

      -- Nothing tells whether these are about one case, and a codec may hide their text.
      UPDATE mnemosyne.lessons SET status = 'pending_review'
      WHERE (origin, status) = ('error', 'active') AND decided_at IS NULL;
    `);
  }
}
