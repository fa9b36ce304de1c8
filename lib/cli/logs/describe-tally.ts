import type { LeftOutCalls, LogTally, Skip } from '../../logs/log-tally.js';
import { count } from '../format.js';

const SKIPPED: Record<Skip, string> = {
  known: 'that the scope had learned already',
  noTools: 'in which no tool worked',
  noQuestion: 'in which the user asked for nothing',
  blocked: 'that the guard refused',
  erased: 'that may date from before their subject was erased',
  incomplete: 'in which calls or results are missing, as after a summary',
  unfinished: "that end at a request for approval or a provider's error",
  noVerdict: 'on which the evaluator gave no verdict',
};

const LEFT_OUT: Record<LeftOutCalls['cause'], string> = {
  undeclared: 'of a tool that is not declared',
  impossibleName: 'whose name no tool can have',
  zeroWeight: 'with a weight of 0',
};

export function describeTally({ skipped, leftOutCalls }: LogTally): string[] {
  return [
    ...Object.entries(SKIPPED).flatMap(([reason, text]) => {
      const number = skipped[reason as Skip];
      return number > 0 ? `Skipped ${number.toLocaleString('en')} ${text}.` : [];
    }),
    ...leftOutCalls.map(({ cause, calls, first, tools }) => {
      const names = tools.length > 0 ? ` (${tools.join(', ')})` : '';
      return `Left out ${count(calls, 'call')} ${LEFT_OUT[cause]}${names}, first in ${first}.`;
    }),
  ];
}
