import { createReadStream } from 'node:fs';
import { parse } from 'node:path';
import type { ToolCall } from 'nestjs-mnemosyne/agent';
import { FoldedLog } from '../../lib/logs/backtest/folded-log.js';
import { readLog } from '../../lib/logs/read-log.js';
import type { LoggedConversation } from '../../lib/logs/read-log.js';
import { groupBy } from '../../lib/model/group-by.js';
import { canonicalJson } from '../../lib/model/json.js';
import { seemsReadOnly } from '../../lib/rules/prefetch/read-only.js';
import { sum } from './timing.js';

export const FOLDS = 5;

/** They look nothing up, and change nothing either. */
const SCRATCH_TOOLS = ['think', 'calculate'];

export const callsIn = ({ turns }: Pick<LoggedConversation, 'turns'>) =>
  turns.flatMap(({ steps }) => steps.flat());

export const signatureOf = ({ tool, input }: ToolCall) => canonicalJson([tool, input ?? {}]);

export const isChanging = (tool: string) => !seemsReadOnly(tool) && !SCRATCH_TOOLS.includes(tool);

/** A file of recorded conversations, in the folds that `backtest` deals its tasks to. */
export async function readRecordings(path: string) {
  const read = () => readLog(createReadStream(path), { subjectPerLine: true });
  const log = await FoldedLog.open(read, FOLDS);
  const conversations = [];
  for await (const batch of read()) {
    conversations.push(...batch.map((each) => ({ ...each, fold: log.foldOf(each) })));
  }
  const calls = conversations.flatMap(callsIn);
  const byTool = groupBy(calls, ({ tool }) => tool);
  const bySignature = groupBy(calls, signatureOf);
  const argumentsOf = (made: ToolCall[]) => made.flatMap(({ input }) => Object.keys(input ?? {}));
  return {
    name: parse(path).name,
    conversations,
    /** Each with the names of its arguments. */
    tools: Object.fromEntries(
      [...byTool].map(([tool, made]) => [tool, [...new Set(argumentsOf(made))]]),
    ),
    /** What the call gave in some conversation, or else an error as long as the tool's results. */
    resultOf(call: ToolCall): string {
      const [same] = bySignature.get(signatureOf(call)) ?? [];
      if (same) return same.output as string;
      const lengths = byTool.get(call.tool)!.map(({ output }) => (output as string).length);
      return 'Error: not found'.padEnd(sum(lengths) / lengths.length, '.');
    },
  };
}

export type Recordings = Awaited<ReturnType<typeof readRecordings>>;
export type Recording = Recordings['conversations'][number];

/** Leaves out a fixed greeting before the first message, and a last message that got no answer. */
export const answeredTurns = ({ turns }: Recording) =>
  turns.filter(({ question, steps }) => question !== '' && steps.length > 0);
