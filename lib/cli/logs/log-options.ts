import { readFile } from 'node:fs/promises';
import { Option } from 'commander';
import type { Command } from 'commander';
import * as z from 'zod';
import type { LogOptions } from '../../logs/read-log.js';
import { EMBEDDER_BATCH_SIZE } from '../../model/embedder-input.js';
import { check } from '../../model/fields.js';
import { declaredTools, schemasIn } from '../../transcript/formats/tool-definitions.js';
import { numberOption } from '../arguments.js';
import { invalid } from '../failure.js';

export interface LogFlags {
  tools?: string;
  subjectPerLine?: boolean;
  batchSize?: number;
  judge?: boolean;
  assumeSuccess?: boolean;
}

const HELP = `
<file> is JSON Lines or a JSON array of { "messages": [...], "success": true }, or OTLP JSON traces.
A conversation may have subjectId, endedAt, tools, system, idempotencyKey and task. Its messages are
those of OpenAI's chat or Responses API, Anthropic, the AI SDK, LangChain or OpenTelemetry.
--module must export the embedder, and for --judge the evaluator. It may export guard, and the
options of AgentMemoryModule as agent.`;

/** The options of the commands that read a log of conversations. */
export function withLogOptions(command: Command): Command {
  return command
    .option('--tools <file>', 'JSON that declares the tools, and the argument names to store')
    .option('--judge', 'ask the evaluator about each conversation that has no verdict')
    .addOption(
      new Option(
        '--assume-success',
        'count each conversation that has no verdict as a success',
      ).conflicts('judge'),
    )
    .option(
      '--subject-per-line',
      'count each conversation that has no subjectId as a different person',
    )
    .addOption(
      numberOption(
        '--batch-size',
        `texts to one call of the embedder (default: ${EMBEDDER_BATCH_SIZE})`,
      ),
    )
    .addHelpText('after', HELP);
}

export async function toLogOptions(flags: LogFlags): Promise<LogOptions & { batchSize: number }> {
  const { tools: file, subjectPerLine, batchSize = EMBEDDER_BATCH_SIZE } = flags;
  if (batchSize === 0) throw invalid('--batch-size must be at least 1');
  return {
    subjectPerLine,
    batchSize,
    verdicts: flags.assumeSuccess ? 'assume-success' : undefined,
    ...(file !== undefined && (await readTools(file))),
  };
}

async function readTools(file: string) {
  const bytes = await readFile(file).catch(({ message }: Error) =>
    Promise.reject(invalid(`--tools: ${message}`)),
  );
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes));
  } catch {
    throw invalid(`--tools: ${file} is not JSON in UTF-8`);
  }
  const { tools } = check(z.object({ tools: declaredTools }), { tools: json });
  return { tools, schemas: schemasIn(json) };
}
