import type { Command } from 'commander';
import { unwrap } from '../../model/result.js';
import type { ReembedProgress } from '../../postgres/migrator/reembed/reembed.types.js';
import { numberOption, yesOption } from '../arguments.js';
import { invalid } from '../failure.js';
import { count, quoted, share } from '../format.js';
import type { Invocation } from '../invocation.js';

interface Flags {
  dimensions?: number;
  batchSize?: number;
  lockTimeoutMs?: number;
  switch: boolean;
  yes?: boolean;
}

export function addReembed(program: Command, cli: Invocation): void {
  program
    .command('reembed')
    .description('move the database to the embedder that --module exports')
    .addOption(numberOption('--dimensions', "the new model's, unless the module exports them"))
    .addOption(numberOption('--batch-size', 'texts to one call of the embedder (default: 10)'))
    .addOption(numberOption('--lock-timeout-ms', 'for each try at the switch (default: 500)'))
    .option('--no-switch', 'write the new vectors, and leave the switch to a later run')
    .addOption(yesOption())
    .action(async ({ switch: switchOver, yes, ...flags }: Flags) => {
      const { embedder, dimensions: exported } = await cli.userOptions();
      const dimensions = flags.dimensions ?? exported;
      if (!embedder) throw invalid('name a module that exports the new embedder with --module');
      if (dimensions === undefined) throw invalid("give the new model's --dimensions");

      const { model } = embedder;
      const { nextModel } = await cli.schemaStatus();
      const losses = [
        nextModel !== null &&
          nextModel !== model &&
          `The move to ${quoted(nextModel)} is given up.`,
        switchOver && 'Instances on any other model stop working, and the old vectors are deleted.',
      ].filter(Boolean);
      if (losses.length > 0) {
        await cli.terminal.confirm(`${losses.join(' ')} Move to ${quoted(model)}?`, { yes });
      }

      const { migrator } = await cli.servicesWith({});
      const onProgress = (at: ReembedProgress) => cli.terminal.progress(at.phase, share(at));
      const input = { ...flags, embedder, dimensions: Number(dimensions), switchOver, onProgress };
      const report = unwrap(await migrator.reembed(input, cli.call));
      cli.terminal.result(report, [
        `Embedded ${count(report.embedded, 'cue')} and deleted ${count(report.deleted, 'old vector')}.`,
        report.switched
          ? `The database serves ${quoted(model)}.`
          : 'The old model still serves. Run this again without --no-switch to finish.',
      ]);
    });
}
