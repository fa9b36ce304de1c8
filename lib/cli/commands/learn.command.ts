import type { Command } from 'commander';
import { createAgentCore, requireEmbedder } from '../../logs/agent-core.js';
import { LogLearner } from '../../logs/log-learner.js';
import type { LearnReport } from '../../logs/log-learner.js';
import { readLog } from '../../logs/read-log.js';
import { check } from '../../model/fields.js';
import { MnemosyneException } from '../../model/result.js';
import { scopeRef } from '../../store/store.schemas.js';
import { count } from '../format.js';
import type { Invocation } from '../invocation.js';
import { toLogOptions, withLogOptions } from '../logs/log-options.js';
import type { LogFlags } from '../logs/log-options.js';
import { plaintextOption, refuseToMixPlaintext } from '../plaintext.js';
import type { PlaintextFlag } from '../plaintext.js';
import { openSource } from '../source.js';

const SKIPPED: [keyof LearnReport, string][] = [
  ['known', 'that the scope had learned already'],
  ['noTools', 'in which no tool worked'],
  ['noQuestion', 'in which the user asked for nothing'],
  ['blocked', 'that the guard refused'],
  ['erased', 'that may date from before their subject was erased'],
];

function describe(report: LearnReport): string[] {
  return [
    `Learned ${count(report.learned, 'conversation')}.`,
    ...SKIPPED.filter(([outcome]) => report[outcome] > 0).map(
      ([outcome, reason]) => `Skipped ${report[outcome].toLocaleString('en')} ${reason}.`,
    ),
    ...(report.partlyErased > 0
      ? [`Left out turns from before an erase in ${count(report.partlyErased, 'conversation')}.`]
      : []),
  ];
}

export function addLearn(program: Command, cli: Invocation): void {
  withLogOptions(program.command('learn'))
    .description('learn from recorded conversations; a line that was learned before adds nothing')
    .argument('<scope>', 'the scope to learn into')
    .argument('<file>', 'JSON Lines, or - for standard input')
    .addOption(plaintextOption())
    .action(async (scope: string, file: string, flags: LogFlags & PlaintextFlag) => {
      check(scopeRef, { scope });
      const user = await cli.userOptions();
      requireEmbedder(user);
      const options = await toLogOptions(flags);
      const source = await openSource(file, cli.call.signal);
      const { dimensions } = await cli.schemaStatus();
      if (dimensions === null) {
        throw new MnemosyneException('InvalidState', 'the database has no schema: run migrate');
      }
      await refuseToMixPlaintext(cli, flags);

      const dataSource = await cli.dataSource();
      const { signal } = cli.call;
      const { context, services } = createAgentCore({ dimensions, ...user }, dataSource, signal);
      const learner = new LogLearner(context, options);
      for await (const batch of readLog(source, options)) {
        await learner.learn(batch.map((conversation) => ({ ...conversation, scope })));
        cli.terminal.progress('learning', count(batch.at(-1)!.line, 'line'));
      }
      cli.terminal.result(learner.report, describe(learner.report));

      await services.indexer.finish(signal);
    });
}
