import type { Command } from 'commander';
import { unwrap } from '../../model/result.js';
import type { ImportReport } from '../../store/store.types.js';
import { count } from '../format.js';
import type { Invocation } from '../invocation.js';
import { plaintextOption, refuseToDropCodec, refuseToMixPlaintext } from '../plaintext.js';
import type { PlaintextFlag } from '../plaintext.js';
import { openSource } from '../source.js';

function erasureLines({ leftOut, erased }: ImportReport): string[] {
  const lines = [];
  if (leftOut) lines.push(`Left out ${count(leftOut, 'record')} from before a person's erase.`);
  if (erased) {
    lines.push(
      `Erased ${count(erased.reasonlets, 'procedure')} and ${count(erased.executions, 'run')} ` +
        'of people whom the source has erased.',
    );
  }
  return lines;
}

export function addImport(program: Command, cli: Invocation): void {
  program
    .command('import')
    .description('import what export wrote, whole or not at all')
    .argument('<scope>', 'the scope to import into')
    .argument('<file>', 'the export, or - for standard input')
    .addOption(plaintextOption())
    .action(async (scope: string, file: string, flags: PlaintextFlag) => {
      const { store, indexer } = await cli.services();
      await refuseToMixPlaintext(cli, flags);

      const stream = await refuseToDropCodec(cli, flags, await openSource(file, cli.call.signal));
      async function* source() {
        let bytes = 0;
        for await (const chunk of stream) {
          cli.terminal.progress('importing', `${((bytes += chunk.length) / 1e6).toFixed(1)} MB`);
          yield chunk;
        }
      }
      const report = unwrap(await store.importScope({ scope, source: source() }, cli.call));
      // The process ends with the command, so nothing would index a large scope later.
      await indexer.finish(cli.call.signal);
      cli.terminal.result(report, [
        `Imported ${count(report.reasonlets, 'procedure')}, ${count(report.cues, 'cue')} and ` +
          `${count(report.executions, 'run')}; ` +
          `skipped ${count(report.skipped, 'record')} that the scope already held.`,
        ...erasureLines(report),
      ]);
    });
}
