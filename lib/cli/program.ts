import { Command, CommanderError } from 'commander';
import { VERSION } from '../module/version.js';
import { addApply } from './commands/apply.command.js';
import { addBacktest } from './commands/backtest.command.js';
import { addDistribute } from './commands/distribute.command.js';
import { addDoctor } from './commands/doctor.command.js';
import { addErase } from './commands/erase.command.js';
import { addExport } from './commands/export.command.js';
import { addImpact } from './commands/impact.command.js';
import { addImport } from './commands/import.command.js';
import { addLearn } from './commands/learn.command.js';
import { addMigrate } from './commands/migrate.command.js';
import { addPrune } from './commands/prune.command.js';
import { addPull } from './commands/pull.command.js';
import { addReembed } from './commands/reembed.command.js';
import { addReindex } from './commands/reindex.command.js';
import { addStatus } from './commands/status.command.js';
import { EXIT, exitCodeOf, toFailure } from './failure.js';
import { Invocation } from './invocation.js';

const COMMANDS = [
  addMigrate,
  addStatus,
  addDoctor,
  addBacktest,
  addLearn,
  addPull,
  addApply,
  addImpact,
  addPrune,
  addErase,
  addExport,
  addImport,
  addReindex,
  addReembed,
  addDistribute,
];

const EPILOGUE = `
Environment:
  DATABASE_URL  the database, as in postgres://user@host:5432/database

Exit codes:
  ${EXIT.done}    done
  ${EXIT.failed}    failed or declined; not ready (status); an error found (doctor)
  ${EXIT.usage}    wrong arguments or input
  ${EXIT.retry}    the database or the model was unavailable or busy, so a retry may pass
  ${EXIT.interrupted}  interrupted`;

/** Runs one command line, and gives its exit code. */
export async function runProgram(argv: string[], signal: AbortSignal): Promise<number> {
  const program = new Command('nestjs-mnemosyne')
    .description('Operates the PostgreSQL schema of nestjs-mnemosyne.')
    .version(VERSION)
    .option('--json', 'print the result, or the error, as JSON')
    .option('--module <file>', 'a JavaScript module that exports embedder or payloadCodec')
    .addHelpText('after', EPILOGUE)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .exitOverride();
  const invocation = new Invocation(() => program.opts(), signal);
  for (const add of COMMANDS) add(program, invocation);

  try {
    await program.parseAsync(argv);
    return invocation.exitCode;
  } catch (error) {
    if (error instanceof CommanderError && /^commander\.(help|version)/.test(error.code)) {
      return error.exitCode === 0 ? EXIT.done : EXIT.usage;
    }
    const failure = toFailure(error, signal);
    invocation.terminal.failure(failure);
    return exitCodeOf(failure);
  } finally {
    await invocation.close();
  }
}
