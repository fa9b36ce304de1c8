import type { Command } from 'commander';
import type { DataSource } from 'typeorm';
import { numberOption } from '../arguments.js';
import { backtest } from '../backtest/backtest.js';
import { describeBacktest } from '../backtest/describe-backtest.js';
import { FoldedLog } from '../backtest/folded-log.js';
import { inMemory, onServer } from '../backtest/scratch-database.js';
import { invalid } from '../failure.js';
import { quoted } from '../format.js';
import type { Invocation } from '../invocation.js';
import { requireEmbedder } from '../../logs/agent-core.js';
import { toLogOptions, withLogOptions } from '../logs/log-options.js';
import type { LogFlags } from '../logs/log-options.js';

const MOST_FOLDS = 20;

interface Flags extends LogFlags {
  folds: number;
  changing?: string[];
  onServer?: boolean;
}

function addNames(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').flatMap((name) => name.trim() || [])];
}

export function addBacktest(program: Command, cli: Invocation): void {
  withLogOptions(program.command('backtest'))
    .description('report how advice would have done on recorded conversations; it stores nothing')
    .argument('<file>', 'JSON Lines, as for learn')
    .addOption(numberOption('--folds', 'the parts that are held out in turn, by task').default(5))
    .option('--changing <tools>', 'the tools that change something, to score them apart', addNames)
    .option('--on-server', 'use a temporary database beside DATABASE_URL, in place of memory')
    .action(async (file: string, { folds, changing, ...flags }: Flags) => {
      if (folds < 2 || folds > MOST_FOLDS) throw invalid(`--folds must be 2 to ${MOST_FOLDS}`);
      const user = await cli.userOptions();
      requireEmbedder(user);
      const options = await toLogOptions(flags);
      cli.terminal.progress('reading');
      const log = await FoldedLog.open(file, options, folds, cli.call.signal);
      // With `stepName`, a name may be a step's and not a tool's.
      const unknown = !user.agent?.stepName && changing?.find((it) => !log.toolNames.includes(it));
      if (unknown) throw invalid(`--changing: the log has no tool ${quoted(unknown)}`);

      const run = (dataSource: DataSource) =>
        backtest(cli, dataSource, log, { ...options, changingTools: changing });
      const report = await (flags.onServer
        ? onServer(process.env.DATABASE_URL, run)
        : inMemory(run));
      cli.terminal.result(report, describeBacktest(report));
    });
}
