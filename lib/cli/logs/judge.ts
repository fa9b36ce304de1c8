import { statSync } from 'node:fs';
import { access } from 'node:fs/promises';
import type { AgentContext } from '../../agent/agent.context.js';
import type { UserOptions } from '../../logs/agent-core.js';
import { judgeLog } from '../../logs/log-judge.js';
import { readConversations } from '../../logs/read-log.js';
import type { LogOptions, Verdicts } from '../../logs/read-log.js';
import { invalid } from '../failure.js';
import { count, share } from '../format.js';
import type { Invocation } from '../invocation.js';
import { openSource } from '../source.js';

export function requireRegularFile(file: string, reader: string): void {
  if (file === '-' || statSync(file, { throwIfNoEntry: false })?.isFile() === false) {
    throw invalid(`${reader} reads its input more than once, so that must be a regular file`);
  }
}

/** Refuses `--judge` before any work is done, if it could not be served. */
export async function checkJudge(file: string, { evaluator }: UserOptions): Promise<void> {
  requireRegularFile(file, '--judge');
  if (typeof evaluator !== 'function')
    throw invalid('--judge needs a --module that exports the evaluator');
  await access(file).catch(({ message }: Error) => Promise.reject(invalid(message)));
}

/** Gets the verdicts that a file lacks, and keeps them beside it. */
export function judge(
  { call, terminal }: Invocation,
  context: AgentContext,
  { scope, file, options }: { scope: string; file: string; options: LogOptions },
): Promise<Verdicts> {
  const kept = `${file}.verdicts`;
  terminal.progress('reading');
  return judgeLog(context, {
    scope,
    file: kept,
    read: async function* () {
      yield* readConversations(await openSource(file, call.signal), options);
    },
    onCounted: (calls) =>
      terminal.note(
        `This takes ${count(calls, 'call')} of the evaluator. Verdicts are kept in ${kept}.`,
      ),
    onProgress: (progress) => terminal.progress('judging', share(progress)),
  });
}
