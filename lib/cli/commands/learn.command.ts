import type { Command } from 'commander';
import { codeOf } from '../../agent/agent.monitor.js';
import { createAgentCore, requireEmbedder } from '../../logs/agent-core.js';
import { LogLearner } from '../../logs/log-learner.js';
import { LogTally } from '../../logs/log-tally.js';
import { readLog } from '../../logs/read-log.js';
import { check } from '../../model/fields.js';
import { MnemosyneException } from '../../model/result.js';
import { scopeRef } from '../../store/store.schemas.js';
import { count } from '../format.js';
import type { Invocation } from '../invocation.js';
import { describeTally } from '../logs/describe-tally.js';
import { checkJudge, judge } from '../logs/judge.js';
import { toLogOptions, withLogOptions } from '../logs/log-options.js';
import type { LogFlags } from '../logs/log-options.js';
import { plaintextOption, refuseToMixPlaintext } from '../plaintext.js';
import type { PlaintextFlag } from '../plaintext.js';
import { openSource } from '../source.js';

function describe({ learned, partlyErased }: LogLearner, tally: LogTally): string[] {
  return [
    `Learned ${count(learned, 'conversation')}.`,
    ...describeTally(tally),
    ...(partlyErased > 0
      ? [`Left out turns from before an erase in ${count(partlyErased, 'conversation')}.`]
      : []),
  ];
}

export function addLearn(program: Command, cli: Invocation): void {
  withLogOptions(program.command('learn'))
    .description('learn from recorded conversations; one that was learned before adds nothing')
    .argument('<scope>', 'the scope to learn into')
    .argument('<file>', 'the log, or - for standard input')
    .addOption(plaintextOption())
    .action(async (scope: string, file: string, flags: LogFlags & PlaintextFlag) => {
      check(scopeRef, { scope });
      const user = await cli.userOptions();
      requireEmbedder(user);
      const options = await toLogOptions(flags);
      if (flags.judge) await checkJudge(file, user);
      const source = await openSource(file, cli.call.signal);
      const { dimensions } = await cli.schemaStatus();
      if (dimensions === null) {
        throw new MnemosyneException('InvalidState', 'the database has no schema: run migrate');
      }
      await refuseToMixPlaintext(cli, flags);

      const dataSource = await cli.dataSource();
      const { signal } = cli.call;
      const { context, services } = createAgentCore({ dimensions, ...user }, dataSource, signal);
      if (flags.judge) options.verdicts = await judge(cli, context, { scope, file, options });
      const tally = new LogTally();
      const learner = new LogLearner(context, { ...options, tally });
      let read = 0;
      try {
        for await (const batch of readLog(source, { ...options, tally })) {
          await learner.learn(batch.map((conversation) => ({ ...conversation, scope })));
          cli.terminal.progress('learning', count((read += batch.length), 'conversation'));
        }
      } catch (error) {
        // What came before a fault in the file is kept, so its rules are due.
        if (codeOf(error) === 'Validation') await learner.learnRules();
        throw error;
      }
      await learner.learnRules();
      const { learned, partlyErased } = learner;
      cli.conclude(
        { learned, ...tally.skipped, partlyErased, leftOutCalls: tally.leftOutCalls },
        describe(learner, tally),
        tally.refusal,
      );

      await services.indexer.finish(signal);
    });
}
