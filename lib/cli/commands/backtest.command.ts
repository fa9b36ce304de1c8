import { Option } from 'commander';
import type { Command } from 'commander';
import type { DataSource } from 'typeorm';
import { createAgentCore, requireEmbedder } from '../../logs/agent-core.js';
import { backtest } from '../../logs/backtest/backtest.js';
import { FoldedLog } from '../../logs/backtest/folded-log.js';
import { LogTally } from '../../logs/log-tally.js';
import { readLog } from '../../logs/read-log.js';
import type { LogOptions } from '../../logs/read-log.js';
import { unwrap } from '../../model/result.js';
import { readFolder } from '../../playbook/files/read-folder.js';
import { numberOption, wholeNumber } from '../arguments.js';
import { describeBacktest } from '../backtest/describe-backtest.js';
import { describeShown } from '../backtest/describe-shown.js';
import { inMemory, onServer } from '../backtest/scratch-database.js';
import { invalid } from '../failure.js';
import { count, quoted, share } from '../format.js';
import type { Invocation } from '../invocation.js';
import { describeTally } from '../logs/describe-tally.js';
import { checkJudge, judge, requireRegularFile } from '../logs/judge.js';
import { toLogOptions, withLogOptions } from '../logs/log-options.js';
import type { LogFlags } from '../logs/log-options.js';
import { openSource } from '../source.js';

const MOST_FOLDS = 20;

interface Flags extends LogFlags {
  folds: number;
  changing?: string[];
  prefetch?: string[];
  playbook?: string;
  show?: number;
  onServer?: boolean;
}

function addNames(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(',').flatMap((name) => name.trim() || [])];
}

async function openLog(file: string, options: LogOptions, folds: number, signal: AbortSignal) {
  let { tally } = options;
  const log = await FoldedLog.open(async function* () {
    yield* readLog(await openSource(file, signal), { ...options, tally });
    // Later readings would count the same again.
    tally = undefined;
  }, folds);
  const { tasks } = log.size;
  if (tasks >= folds) return log;
  const tooFew = `${file} has ${count(tasks, 'task')}, too few for ${folds} folds`;
  throw options.tally?.refusal ?? invalid(tooFew);
}

export function addBacktest(program: Command, cli: Invocation): void {
  withLogOptions(program.command('backtest'))
    .description('report how memory would have done on recorded conversations; it stores nothing')
    .argument('<file>', 'the log, as for learn')
    .addOption(numberOption('--folds', 'the parts that are held out in turn, by task').default(5))
    .option('--changing <tools>', 'the tools that change something, to score them apart', addNames)
    .option('--prefetch <tools>', 'the tools to try prefetch with, in place of a guess', addNames)
    .option('--playbook <folder>', 'the playbook that the agent would have had')
    .addOption(
      new Option(
        '--show [n]',
        'print the first conversations with all that memory would have said and done',
      )
        .preset('5')
        .argParser(wholeNumber),
    )
    .option('--on-server', 'use a temporary database beside DATABASE_URL, in place of memory')
    .action(
      async (file: string, { folds, changing, prefetch, playbook, show, ...flags }: Flags) => {
        if (folds < 2 || folds > MOST_FOLDS) throw invalid(`--folds must be 2 to ${MOST_FOLDS}`);
        const user = await cli.userOptions();
        requireEmbedder(user);
        const options = await toLogOptions(flags);
        requireRegularFile(file, 'backtest');
        // A fault in it should not wait for the judge, or for a database.
        if (playbook !== undefined) await readFolder(playbook);
        const { signal } = cli.call;
        const onScratch = <T>(work: (dataSource: DataSource) => Promise<T>) =>
          flags.onServer ? onServer(process.env.DATABASE_URL, work) : inMemory(work);
        if (flags.judge) {
          await checkJudge(file, user);
          options.verdicts = await onScratch(async (dataSource) => {
            // Nothing is embedded or stored here.
            const settings = { ...user, dimensions: 2, payloadCodec: undefined };
            const { context, services } = createAgentCore(settings, dataSource, signal);
            unwrap(await services.migrator.migrate({}, { signal }));
            return judge(cli, context, { scope: 'backtest', file, options });
          });
        }
        cli.terminal.progress('reading');
        const tally = new LogTally();
        const log = await openLog(file, { ...options, tally }, folds, signal);
        // With `stepName`, a name may be a step's and not a tool's.
        const unknown =
          !user.agent?.stepName && changing?.find((it) => !log.toolNames.includes(it));
        if (unknown) throw invalid(`--changing: the log has no tool ${quoted(unknown)}`);
        const absent = prefetch?.find((tool) => !log.toolNames.includes(tool));
        if (absent) throw invalid(`--prefetch: the log has no tool ${quoted(absent)}`);

        const run = (dataSource: DataSource) =>
          backtest(dataSource, log, {
            user,
            signal,
            batchSize: options.batchSize,
            changingTools: changing,
            prefetch,
            playbook,
            show,
            onProgress: (phase, done) =>
              cli.terminal.progress(phase, share({ done, total: log.size.conversations })),
          });
        const report = await onScratch(run);
        const { skipped, leftOutCalls } = tally;
        const lines = [
          ...report.shown.flatMap(describeShown),
          ...describeTally(tally),
          ...describeBacktest(report),
        ];
        cli.conclude({ ...report, skipped, leftOutCalls }, lines, tally.refusal);
      },
    );
}
