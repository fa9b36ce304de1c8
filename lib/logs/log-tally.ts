import { MnemosyneException } from '../model/result.js';
import { isPossibleToolName } from '../transcript/formats/tool-definitions.js';
import type { LoggedConversation } from './logged-conversation.js';

const MOST_NAMES = 10;
/** If this many are refused before one is read, the fault is the file's. */
const MOST_REFUSED_AT_START = 100;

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
  private readonly problems: string[] = [];
  private refused = 0;
  private hasReadAny = false;

  /** Names the conversations that could not be read, if there were any. */
  get refusal(): MnemosyneException | undefined {
    if (this.refused === 0) return undefined;
    const among = this.refused > MOST_NAMES ? ', among them' : '';
    return this.errorWith(`${this.refused} of the conversations could not be read${among}`);
  }

  refuse({ message }: Error): void {
    if (++this.refused <= MOST_NAMES) this.problems.push(message);
    if (this.hasReadAny || this.refused < MOST_REFUSED_AT_START) return;
    throw this.errorWith(
      `stopped, since the first ${this.refused} conversations could not be read`,
    );
  }

  skip(reason: Skip, conversations = 1): void {
    this.skipped[reason] += conversations;
  }

  noteCalls(conversation: Omit<LoggedConversation, 'success'>): void {
    const { place, turns, tools, unweightedCalls } = conversation;
    this.hasReadAny = true;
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

  private errorWith(heading: string): MnemosyneException {
    return new MnemosyneException('Validation', [`${heading}:`, ...this.problems].join('\n  '));
  }

  private leftOutFor(cause: LeftOutCalls['cause'], place: string): LeftOutCalls {
    const known = this.leftOutCalls.find((it) => it.cause === cause);
    if (!known) this.leftOutCalls.push({ cause, calls: 0, first: place, tools: [] });
    return known ?? this.leftOutCalls.at(-1)!;
  }
}
