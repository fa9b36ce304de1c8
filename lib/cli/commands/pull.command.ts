import type { Command } from 'commander';
import { unwrap } from '../../model/result.js';
import type { Invocation } from '../invocation.js';

export function addPull(program: Command, cli: Invocation): void {
  program
    .command('pull')
    .description("write a scope's definitions, people's lessons and rules to a playbook folder")
    .argument('<scope>', 'the scope to read')
    .argument('<folder>', 'the folder to write')
    .option('--force', 'also overwrite files that were written or edited by hand')
    .action(async (scope: string, folder: string, { force }: { force?: boolean }) => {
      const { memory } = await cli.services();
      const report = unwrap(await memory.pull({ scope, folder, force }, cli.call));
      const lines = [
        ...report.written.map((file) => `Wrote ${file}`),
        ...report.removed.map((file) => `Removed ${file}`),
      ];
      cli.terminal.result(report, lines.length > 0 ? lines : ['The folder is up to date.']);
    });
}
