import type { Command } from 'commander';
import { unwrap } from '../../model/result.js';
import type { RebuildProgress } from '../../postgres/migrator/rebuild/rebuild-index.js';
import { hnswEfOption, hnswMOption } from '../arguments.js';
import { share } from '../format.js';
import type { IndexOptions, Invocation } from '../invocation.js';

export function addReindex(program: Command, cli: Invocation): void {
  program
    .command('reindex')
    .description('build the HNSW index anew, without blocking writes')
    .addOption(hnswMOption())
    .addOption(hnswEfOption())
    .action(async (flags: IndexOptions) => {
      const { migrator } = await cli.services({ ...(await cli.userOptions()), ...flags });
      const onProgress = (at: RebuildProgress) => cli.terminal.progress(at.phase, share(at));
      const built = unwrap(await migrator.rebuildIndex({ onProgress }, cli.call));
      cli.terminal.result(built, [
        `Rebuilt the index with m ${built.hnswM} and ef_construction ${built.hnswEfConstruction}.`,
      ]);
    });
}
