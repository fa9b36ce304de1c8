import type { QueryRunner } from 'typeorm';
import { Migration } from './migration.js';

/** Drops the actions that Citus refuses on a foreign key. The functions do their work instead. */
export class PlainForeignKeys0019 extends Migration {
  readonly id = '0019-plain-foreign-keys';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE mnemosyne.reasonlets DROP CONSTRAINT reasonlets_scope_parent_id_fkey;
      ALTER TABLE mnemosyne.reasonlets
        ADD FOREIGN KEY (scope, parent_id) REFERENCES mnemosyne.reasonlets;
      ALTER TABLE mnemosyne.executions
        DROP CONSTRAINT executions_scope_parent_execution_id_fkey;
      ALTER TABLE mnemosyne.executions
        ADD FOREIGN KEY (scope, parent_execution_id) REFERENCES mnemosyne.executions;
      ALTER TABLE mnemosyne.cue_vectors
        DROP CONSTRAINT cue_vectors_scope_reasonlet_id_cue_id_fkey;
      ALTER TABLE mnemosyne.cue_vectors
        ADD FOREIGN KEY (scope, reasonlet_id, cue_id) REFERENCES mnemosyne.cues ON DELETE CASCADE;
      ALTER TABLE mnemosyne.cue_sketches
        DROP CONSTRAINT cue_sketches_scope_reasonlet_id_generation_cue_id_fkey;
      ALTER TABLE mnemosyne.cue_sketches
        ADD FOREIGN KEY (scope, reasonlet_id, generation, cue_id) REFERENCES mnemosyne.cue_vectors
          ON DELETE CASCADE;
    `);
  }
}
