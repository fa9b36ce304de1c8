import type { Command } from 'commander';
import { unwrap } from '../../model/result.js';
import type { Finding } from '../../postgres/migrator/diagnose/finding.js';
import type { DriftedCounters } from '../../postgres/migrator/drift.js';
import { EXIT } from '../failure.js';
import { count, quoted } from '../format.js';
import type { Invocation } from '../invocation.js';

function describeFinding({ severity, check, message, fix }: Finding): string[] {
  const head = `${severity.padEnd(9)}${check.padEnd(12)}`;
  return [head + message, ...(fix ? [`${' '.repeat(head.length)}fix: ${fix}`] : [])];
}

function describeDrift({ scope, reasonletId, counted, stored }: DriftedCounters): string {
  return (
    `drifted  ${reasonletId} in ${quoted(scope)}: ` +
    `successes ${counted.successes} counted, ${stored.successes} stored; ` +
    `failures ${counted.failures} counted, ${stored.failures} stored`
  );
}

export function addDoctor(program: Command, cli: Invocation): void {
  program
    .command('doctor')
    .description('check versions, settings, privileges, indexes and counters')
    .option('--role <name>', "check this role's privileges, such as the application's")
    .option('--recount', 'first raise drifted counters; recording runs waits meanwhile')
    .action(async ({ role, recount }: { role?: string; recount?: boolean }) => {
      const { migrator } = await cli.servicesWith({});
      const recounted = recount ? unwrap(await migrator.recount(cli.call)) : undefined;
      cli.terminal.progress('checking');
      const findings = unwrap(await migrator.diagnose({ role }, cli.call));
      const errors = findings.filter(({ severity }) => severity === 'error');
      const hasDrift = errors.some(({ check }) => check === 'counters');
      const drifted = hasDrift ? unwrap(await migrator.listDrift(cli.call)) : [];

      cli.terminal.result({ findings, drifted, recounted }, [
        ...(recounted === undefined ? [] : [`Recounted ${count(recounted, 'row')}.`]),
        ...findings.flatMap(describeFinding),
        ...drifted.map(describeDrift),
      ]);
      if (errors.length > 0) cli.exitCode = EXIT.failed;
    });
}
