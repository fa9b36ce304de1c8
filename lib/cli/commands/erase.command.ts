import type { Command } from 'commander';
import { unwrap } from '../../model/result.js';
import type { Result } from '../../model/result.js';
import type { ReasonletStore } from '../../store/reasonlet.store.js';
import type { EraseReport } from '../../store/store.types.js';
import { yesOption } from '../arguments.js';
import { count, quoted } from '../format.js';
import type { Invocation } from '../invocation.js';

type Flags = { yes?: boolean };

/** Two subcommands, so that an empty variable in a script can never erase a tenant. */
export function addErase(program: Command, cli: Invocation): void {
  async function erase(
    whose: string,
    flags: Flags,
    work: (store: ReasonletStore) => Promise<Result<EraseReport>>,
  ): Promise<void> {
    const { store } = await cli.services();
    await cli.terminal.confirm(`Erase all data of ${whose}? It cannot be undone.`, flags);
    cli.terminal.progress('erasing');
    const report = unwrap(await work(store));
    cli.terminal.result(report, [
      `Erased ${count(report.reasonlets, 'procedure')} and ${count(report.executions, 'run')}.`,
    ]);
  }

  const command = program.command('erase').description("erase a scope, or one person's data");
  command
    .command('scope <scope>')
    .description('erase everything in a scope')
    .addOption(yesOption())
    .action((scope: string, flags: Flags) =>
      erase(`scope ${quoted(scope)}`, flags, (store) => store.eraseScope({ scope }, cli.call)),
    );
  command
    .command('subject <scope> <subject-id>')
    .description("erase one person's data in a scope")
    .addOption(yesOption())
    .action((scope: string, subjectId: string, flags: Flags) =>
      erase(`subject ${quoted(subjectId)} in scope ${quoted(scope)}`, flags, (store) =>
        store.eraseSubject({ scope, subjectId }, cli.call),
      ),
    );
}
