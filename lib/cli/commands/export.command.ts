import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import { unwrap } from '../../model/result.js';
import { invalid } from '../failure.js';
import { count } from '../format.js';
import type { Invocation } from '../invocation.js';
import { writeWholeFile } from '../whole-file.js';

interface Flags {
  subject?: string;
  output?: string;
  force?: boolean;
}

export function addExport(program: Command, cli: Invocation): void {
  program
    .command('export <scope>')
    .description('write one snapshot of a scope as JSON Lines')
    .option('--subject <id>', "only this person's data")
    .option('-o, --output <file>', 'write to this file (default: standard output)')
    .option('--force', 'replace the file if it exists')
    .action(async (scope: string, { subject: subjectId, output, force = false }: Flags) => {
      if (output === undefined && cli.terminal.json) {
        throw invalid(
          '--json needs --output, since the export would share standard output with it',
        );
      }
      const { store } = await cli.services();
      const stream = unwrap(
        await (subjectId === undefined
          ? store.exportScope({ scope }, cli.call)
          : store.exportSubject({ scope, subjectId }, cli.call)),
      );
      if (output === undefined) return pipeline(stream, process.stdout, { end: false });

      let lines = 0;
      async function* counted() {
        for await (const line of stream as AsyncIterable<string>) {
          if (lines++ % 100 === 0) cli.terminal.progress('exporting', count(lines, 'line'));
          yield line;
        }
      }
      await writeWholeFile(output, counted(), { replace: force });
      cli.terminal.result({ file: output, lines }, [`Wrote ${count(lines, 'line')} to ${output}.`]);
    });
}
