import { isDeepStrictEqual } from 'node:util';
import { isPrefetchId } from './prefetched-calls.js';
import type { ToolCall, Turn } from './transcript.js';

/** A result is looked for among this many of the latest calls that have none. */
const MOST_OPEN_CALLS = 256;

export interface CallRequest extends Pick<ToolCall, 'tool' | 'input'> {
  /** It need not be unique. One from `newPrefetchId` marks the call as memory's own. */
  id?: string;
}

/** A result finds its call by `id`, then by `tool` and `input`, and then by its place. */
export interface CallResult extends Partial<ToolCall> {
  id?: string;
}

interface OpenCall {
  id: string | undefined;
  call: ToolCall;
}

/** Reads a conversation message by message, and pairs its tool calls with their results. */
export class TranscriptBuilder {
  /** Oldest first. What came before any message of the user's is a turn with no question. */
  readonly turns: Required<Turn>[] = [];

  /** The latest response's come first, since some providers number each response's calls afresh. */
  private openCalls: OpenCall[] = [];

  /** How many turns there were at the latest gap. */
  private turnsAtGap: number | undefined;

  /** The user's latest message, and the turns before it. */
  get opening(): { question: string; history: Turn[]; hasGap?: true } {
    const { turns, turnsAtGap } = this;
    const opening = { question: turns.at(-1)?.question ?? '', history: turns.slice(0, -1) };
    return turnsAtGap ? { ...opening, hasGap: true } : opening;
  }

  /** The calls since the user's latest message, so a resumed run has those from before its pause. */
  get steps(): ToolCall[][] {
    return this.turns.at(-1)?.steps ?? [];
  }

  /** What `run.end` needs of the conversation. */
  get ending(): { steps: ToolCall[][]; completeTurns: number | undefined } {
    const { steps, turns, turnsAtGap } = this;
    return { steps, completeTurns: turnsAtGap && turns.length - turnsAtGap };
  }

  /** Whether a call of the latest response still waits for its result, or for a person's approval. */
  get isWaiting(): boolean {
    return this.waiting.length > 0;
  }

  addUserMessage(question: string): void {
    this.turns.push({ question, steps: [], answer: '' });
  }

  /** One response of the model. Each of its calls counts as failed until its result is added. */
  addResponse({ text, calls = [] }: { text?: string; calls?: readonly CallRequest[] }): void {
    const turn = this.latestTurn();
    const opened = calls.map(({ id, ...request }) => ({
      id,
      call: { ...request, failed: true, ...(isPrefetchId(id) && { prefetched: true as const }) },
    }));
    turn.steps.push(opened.map(({ call }) => call));
    if (text) turn.answer = text;
    this.openCalls = [...opened, ...this.openCalls.slice(0, MOST_OPEN_CALLS)];
  }

  /** A result whose call is unknown is left out. */
  addResult({ id, tool, input, output, failed = false, refused, held }: CallResult): void {
    // A history that begins with a result was trimmed.
    if (this.turns.length === 0) return this.addGap();
    const hasId = (open: OpenCall) => (id && open.id ? id === open.id : undefined);
    const hasTool = ({ call }: OpenCall) => !tool || tool === call.tool;
    const hasInput = ({ call }: OpenCall) => isDeepStrictEqual(input, call.input);
    const matches = this.openCalls.filter((open) => hasId(open) ?? hasTool(open));
    const ofTool = matches.filter(hasTool);
    const match = (input !== undefined && ofTool.find(hasInput)) || (ofTool[0] ?? matches[0]);
    if (!match) return;
    this.openCalls.splice(this.openCalls.indexOf(match), 1);
    Object.assign(match.call, refused ? { refused } : { output, failed }, held && { held });
  }

  /** Calls or results are missing here, as where a summary has replaced them. */
  addGap(): void {
    this.latestTurn();
    this.turnsAtGap = this.turns.length;
  }

  /** For a loop that ended, as it was meant to, with a call that has no result, such as a hand-over. */
  acceptUnanswered(): void {
    for (const call of this.waiting) call.failed = false;
  }

  private latestTurn(): Required<Turn> {
    if (this.turns.length === 0) this.addUserMessage('');
    return this.turns.at(-1)!;
  }

  private get waiting(): ToolCall[] {
    const latest = new Set(this.steps.at(-1));
    return this.openCalls.map(({ call }) => call).filter((call) => latest.has(call));
  }
}
