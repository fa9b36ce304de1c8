import type { Command } from 'commander';
import { unwrap } from '../../model/result.js';
import { numberOption } from '../arguments.js';
import type { Invocation } from '../invocation.js';

export function addDistribute(program: Command, cli: Invocation): void {
  program
    .command('distribute')
    .description('spread the tables by scope over the workers of a Citus cluster')
    .addOption(numberOption('--shards', 'how many shards to make; by default, citus.shard_count'))
    .action(async ({ shards }: { shards?: number }) => {
      const { migrator } = await cli.services(await cli.userOptions());
      cli.terminal.progress('distributing');
      const report = unwrap(await migrator.distribute({ shards }, cli.call));
      cli.terminal.result(report, [`The scopes are spread over ${report.shards} shards.`]);
    });
}
