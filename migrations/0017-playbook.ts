import type { QueryRunner } from 'typeorm';
import { Migration } from './migration.js';

/** A definition's instructions, what `apply` installed, and a scope's copies of its parent's procedures. */
export class Playbook0017 extends Migration {
  readonly id = '0017-playbook';

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE mnemosyne.definitions ADD COLUMN instructions text;
      ALTER TABLE mnemosyne.definitions ALTER instructions SET STATISTICS 0;

      -- The state in which apply left the row, by which it tells a person's later edit.
      ALTER TABLE mnemosyne.definitions ADD COLUMN applied text;
      ALTER TABLE mnemosyne.lessons ADD COLUMN applied text;
      ALTER TABLE mnemosyne.rules ADD COLUMN applied text;

      -- True or NULL. Such a row holds the scope's own runs of a definition in its parent.
      ALTER TABLE mnemosyne.reasonlets ADD COLUMN inherited boolean;
      CREATE INDEX reasonlets_inherited ON mnemosyne.reasonlets (definition_key, scope, version)
        WHERE inherited;
    `);
  }
}
