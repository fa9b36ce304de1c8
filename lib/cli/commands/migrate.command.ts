import type { Command } from 'commander';
import { unwrap } from '../../model/result.js';
import { hnswEfOption, hnswMOption, numberOption } from '../arguments.js';
import { invalid } from '../failure.js';
import type { IndexOptions, Invocation } from '../invocation.js';

export function addMigrate(program: Command, cli: Invocation): void {
  program
    .command('migrate')
    .description('create the schema, or bring it up to date')
    .addOption(numberOption('--dimensions', 'the length of the embeddings; needed the first time'))
    .addOption(hnswMOption())
    .addOption(hnswEfOption())
    .addOption(numberOption('--to', 'stop at this schema version'))
    .action(async ({ to, ...flags }: IndexOptions & { to?: number }) => {
      const wanted = { ...(await cli.userOptions()), ...flags };
      const { dimensions, pending } = await cli.schemaStatus();
      if (wanted.dimensions === undefined && dimensions === null) {
        throw invalid('the first migration needs --dimensions, the length of your embeddings');
      }
      const { migrator } = await cli.services(wanted);
      if (pending.length > 0) cli.terminal.progress('migrating');
      const report = unwrap(await migrator.migrate({ to }, cli.call));
      cli.terminal.result(report, [
        ...report.applied.map((name) => `Applied ${name}`),
        `The schema is at version ${report.schemaVersion}.`,
      ]);
    });
}
