import type { Command } from 'commander';
import { asInputError, unwrap } from '../../model/result.js';
import { checkPrunePolicy } from '../../model/retention.js';
import type { PruneCounts, PrunePolicy } from '../../model/retention.js';
import { numberOption, pastTime, WHEN_HELP, yesOption } from '../arguments.js';
import { invalid } from '../failure.js';
import { count, quoted } from '../format.js';
import type { Invocation } from '../invocation.js';

const EPILOGUE = `${WHEN_HELP}

Example:
  npx nestjs-mnemosyne prune --leftovers-ended-before 7d --executions-ended-before 90d --dry-run`;

function describe(counts: PruneCounts): string {
  const { leftovers, executions, cues, reasonlets, lessonReports } = counts;
  const reports = lessonReports ? `${count(lessonReports, 'lesson report')}, ` : '';
  return (
    `${count(executions, 'run')}, ${count(cues, 'cue')}, ${reports}` +
    `${count(reasonlets, 'procedure')} ` +
    `and the leftovers of ${count(leftovers.executions, 'run')}`
  );
}

export function addPrune(program: Command, cli: Invocation): void {
  program
    .command('prune')
    .description('delete what is older than the cutoffs')
    .option('--leftovers-ended-before <when>', 'clear positions and input logs', pastTime)
    .option('--executions-ended-before <when>', 'delete finished runs', pastTime)
    .option('--cues-created-before <when>', 'delete learned phrasings and lesson reports', pastTime)
    .option('--reasonlets-unused-since <when>', 'delete procedures with no run since', pastTime)
    .option('--scope <scope>', 'only this scope (default: every scope)')
    .addOption(numberOption('--batch-size', 'rows to a transaction (default: 500)'))
    .option('--dry-run', 'count what is due, and delete nothing')
    .addOption(yesOption())
    .addHelpText('after', EPILOGUE)
    .action(async ({ yes, ...policy }: PrunePolicy & { yes?: boolean }) => {
      if (!Object.values(policy).some((value) => value instanceof Date)) {
        throw invalid('give at least one cutoff, such as --executions-ended-before 90d');
      }
      asInputError(() => checkPrunePolicy(policy));
      const { store } = await cli.services();
      const where = policy.scope === undefined ? 'every scope' : `scope ${quoted(policy.scope)}`;

      if (policy.dryRun || !yes) {
        const due = unwrap(await store.prune({ ...policy, dryRun: true }, cli.call));
        const what = `${describe(due)} in ${where}`;
        if (policy.dryRun) return cli.terminal.result(due, [`Would delete ${what}.`]);
        await cli.terminal.confirm(`Delete ${what}?`, { yes });
      }
      const onProgress = (totals: PruneCounts) =>
        cli.terminal.progress('pruning', describe(totals));
      const pruned = unwrap(await store.prune({ ...policy, onProgress }, cli.call));
      cli.terminal.result(pruned, [`Deleted ${describe(pruned)} in ${where}.`]);
    });
}
