import type { Command } from 'commander';
import { unwrap } from '../../model/result.js';
import type { SchemaStatus } from '../../postgres/migrator/status.js';
import { EXIT } from '../failure.js';
import { table } from '../format.js';
import type { Invocation } from '../invocation.js';

function describe(status: SchemaStatus): string[] {
  const { dimensions, hnswM, hnswEfConstruction, model, nextModel } = status;
  const rows: [string, string | null][] = [
    ['Ready', status.ready ? 'yes' : `no: ${status.problem}`],
    ['Schema', `version ${status.schemaVersion} of ${status.latestVersion}`],
    ['Pending', status.pending.join(', ')],
    ['Vectors', dimensions ? `${dimensions} dimensions, ${model ?? 'no model pinned'}` : null],
    ['Moving to', nextModel],
    ['HNSW', hnswM ? `m ${hnswM}, ef_construction ${hnswEfConstruction}` : null],
    ['PostgreSQL', status.postgresVersion],
    ['pgvector', status.pgvectorVersion ?? 'not in this database'],
  ];
  return table(rows.filter((row): row is [string, string] => Boolean(row[1])));
}

export function addStatus(program: Command, cli: Invocation): void {
  program
    .command('status')
    .description('show the schema version, the model and the index options')
    .action(async () => {
      const { migrator } = await cli.services();
      const status = unwrap(await migrator.status(cli.call));
      cli.terminal.result(status, describe(status));
      if (!status.ready) cli.exitCode = EXIT.failed;
    });
}
