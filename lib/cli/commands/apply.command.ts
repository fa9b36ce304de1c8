import type { Command } from 'commander';
import { requireEmbedder } from '../../logs/agent-core.js';
import type { PlaybookChange } from '../../model/playbook.js';
import { MnemosyneException, unwrap } from '../../model/result.js';
import { yesOption } from '../arguments.js';
import { count, quoted } from '../format.js';
import type { Invocation } from '../invocation.js';
import { plaintextOption, refuseToMixPlaintext } from '../plaintext.js';
import type { PlaintextFlag } from '../plaintext.js';

type Flags = PlaintextFlag & { yes?: boolean; dryRun?: boolean; force?: boolean };

function describe({ action, kind, name, detail, conflict }: PlaybookChange): string {
  const line = `${action.padEnd(6)} ${kind} ${quoted(name)}${detail ? `: ${detail}` : ''}`;
  return conflict ? `${line} (undoes a person's edit)` : line;
}

export function addApply(program: Command, cli: Invocation): void {
  program
    .command('apply')
    .description('bring a scope in line with a playbook folder, whole or not at all')
    .argument('<scope>', 'the scope to change')
    .argument('<folder>', 'the folder to read')
    .option('--dry-run', 'show the changes, and make none')
    .option('--force', 'also undo what people have edited in the scope')
    .addOption(yesOption())
    .addOption(plaintextOption())
    .action(async (scope: string, folder: string, flags: Flags) => {
      const user = await cli.userOptions();
      const { memory, indexer } = await cli.services({ embedder: user.embedder });
      const planned = unwrap(await memory.apply({ scope, folder, dryRun: true }, cli.call));
      const { changes } = planned;
      if (flags.dryRun) {
        const summary = `Would make ${count(changes.length, 'change')}.`;
        return cli.terminal.result(planned, [...changes.map(describe), summary]);
      }

      if (changes.length > 0) {
        process.stderr.write(`${changes.map(describe).join('\n')}\n`);
        if (changes.some(({ conflict }) => conflict) && !flags.force) {
          const advice = 'pull it into the folder, or add --force';
          throw new MnemosyneException('InvalidState', `a person has edited the scope: ${advice}`);
        }
        const embeds = changes.some((it) => it.kind === 'procedure' && it.action !== 'remove');
        if (embeds) requireEmbedder(user);
        await refuseToMixPlaintext(cli, flags);
        await cli.terminal.confirm(`Make these changes in ${quoted(scope)}?`, flags);
      }
      const input = { scope, folder, force: flags.force, expected: changes };
      const report = unwrap(await memory.apply(input, cli.call));
      await indexer.finish(cli.call.signal);
      cli.terminal.result(report, [`Made ${count(report.changes.length, 'change')}.`]);
    });
}
