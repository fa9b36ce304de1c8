import { isPossibleToolName } from '../transcript/formats/tool-definitions.js';
import type { LoggedConversation } from './logged-conversation.js';

const MOST_NAMES = 10;

/** How many conversations were skipped, for each reason. */
export interface Skipped {
  /** Learned before, or equal to an earlier one. */
  known: number;
  /** No declared tool worked in them. */
  noTools: number;
  /** The user asked for nothing. */
  noQuestion: number;
  /** The host's guard refused them. */
  blocked: number;
  /** They may date from before an erase of their subject. */
  erased: number;
  /** Calls or results are missing in them, as after a summary. */
  incomplete: number;
  /** They end at a request for approval, or at a provider's error. */
  unfinished: number;
  /** The evaluator gave none. */
  noVerdict: number;
}

export type Skip = keyof Skipped;

/** Calls that are no step of their conversation. */
export interface LeftOutCalls {
  cause: 'undeclared' | 'impossibleName' | 'zeroWeight';
  calls: number;
  /** Where the first of them is, such as `line 3`. */
  first: string;
  /** The first few of the undeclared tools. */
  tools: string[];
}

/** Counts what of a log is not learned, so that nothing is left out in silence. */
export class LogTally {
  readonly skipped: Skipped = {
    ...{ known: 0, noTools: 0, noQuestion: 0, blocked: 0, erased: 0 },
    ...{ incomplete: 0, unfinished: 0, noVerdict: 0 },
  };
  readonly leftOutCalls: LeftOutCalls[] = [];

  skip(reason: Skip, conversations = 1): void {
    this.skipped[reason] += conversations;
  }

  noteCalls(conversation: Omit<LoggedConversation, 'success'>): void {
    const { place, turns, tools, unweightedCalls } = conversation;
    if (unweightedCalls > 0) this.leftOutFor('zeroWeight', place).calls += unweightedCalls;
    for (const { tool } of turns.flatMap(({ steps }) => steps.flat())) {
      if (Object.hasOwn(tools, tool)) continue;
      const isPossible = isPossibleToolName(tool);
      const leftOut = this.leftOutFor(isPossible ? 'undeclared' : 'impossibleName', place);
      leftOut.calls++;
      const isNew = isPossible && !leftOut.tools.includes(tool);
      if (isNew && leftOut.tools.length < MOST_NAMES) leftOut.tools.push(tool);
    }
  }

  private leftOutFor(cause: LeftOutCalls['cause'], place: string): LeftOutCalls {
    const known = this.leftOutCalls.find((it) => it.cause === cause);
    if (!known) this.leftOutCalls.push({ cause, calls: 0, first: place, tools: [] });
    return known ?? this.leftOutCalls.at(-1)!;
  }
}
