import { inspect } from 'node:util';
import type { ShownConversation, ShownModelCall } from '../../logs/backtest/backtest.types.js';
import { printable } from '../format.js';

const VALUE_CHARACTERS = 160;

const labelled = (label: string, text: string) =>
  text
    .split('\n')
    .map((line, index) => `  ${(index === 0 ? label : '').padEnd(9)}${printable(line)}`);

/** People's words and tools' values on one line. `--json` has them whole. */
function shortened(value: unknown): string {
  const text = typeof value === 'string' ? value : inspect(value ?? {}, { compact: true });
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length > VALUE_CHARACTERS
    ? `${line.slice(0, VALUE_CHARACTERS).toWellFormed()}…`
    : line;
}

function describeModelCall({ lookUps, saved, text, calls }: ShownModelCall, earlierText?: string) {
  return [
    ...lookUps.flatMap(({ tool, input, used }) =>
      labelled('prefetch', `${tool} ${shortened(input)}${used ? '' : ' (not used)'}`),
    ),
    ...(text ? labelled('memory', text === earlierText ? '(as before)' : text) : []),
    ...calls.flatMap(({ tool, input, output, failed, hold }) => [
      ...labelled('call', `${tool} ${shortened(input)}${saved ? ' (model call saved)' : ''}`),
      ...(hold ? labelled('held', hold) : []),
      ...labelled(failed ? 'failed' : 'result', shortened(output ?? '')),
    ]),
  ];
}

export function describeShown({ place, success, turns }: ShownConversation): string[] {
  return [
    `The conversation in ${place}, which ${success ? 'succeeded' : 'failed'}:`,
    ...turns.flatMap(({ question, modelCalls, answer }) => [
      ...(question ? labelled('user', shortened(question)) : []),
      ...modelCalls.flatMap((call, index) => describeModelCall(call, modelCalls[index - 1]?.text)),
      ...(answer ? labelled('agent', shortened(answer)) : []),
    ]),
    '',
  ];
}
