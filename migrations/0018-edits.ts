import type { QueryRunner } from 'typeorm';
import { Migration } from './migration.js';

/** A person's edit of a definition, and the texts that a definition had before. */
export class Edits0018 extends Migration {
  readonly id = '0018-edits';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      -- True or NULL.
      ALTER TABLE mnemosyne.definitions ADD COLUMN edited boolean;
      ALTER TABLE mnemosyne.definitions ADD COLUMN revisions jsonb;
      ALTER TABLE mnemosyne.definitions ALTER revisions SET STATISTICS 0;
    `);
  }
}
