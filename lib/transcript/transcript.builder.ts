import type { ToolCall, Turn } from './transcript.js';

/** A result is looked for among this many of the latest calls that have none. */
const MOST_OPEN_CALLS = 256;

export interface CallRequest extends Pick<ToolCall, 'tool' | 'input'> {
  /** It need not be unique. */
  id?: string;
}

/** A result finds its call by `id`, then by `tool`, and then by its place. */
export interface CallResult extends Partial<Omit<ToolCall, 'input'>> {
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

  /** The user's latest message, and the turns before it. */
  get opening(): { question: string; history: Turn[] } {
    return { question: this.turns.at(-1)?.question ?? '', history: this.turns.slice(0, -1) };
  }

  /** The calls since the user's latest message, so a resumed run has those from before its pause. */
  get steps(): ToolCall[][] {
    return this.turns.at(-1)?.steps ?? [];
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
    if (this.turns.length === 0) this.addUserMessage('');
    const turn = this.turns.at(-1)!;
    const opened = calls.map(({ id, ...request }) => ({ id, call: { ...request, failed: true } }));
    turn.steps.push(opened.map(({ call }) => call));
    if (text) turn.answer = text;
    this.openCalls = [...opened, ...this.openCalls.slice(0, MOST_OPEN_CALLS)];
  }

  /** A result whose call is unknown, as in a history that was trimmed, is left out. */
  addResult({ id, tool, output, failed = false, refused }: CallResult): void {
    const hasId = (open: OpenCall) => (id && open.id ? id === open.id : undefined);
    const hasTool = ({ call }: OpenCall) => !tool || tool === call.tool;
    const matches = this.openCalls.filter((open) => hasId(open) ?? hasTool(open));
    const match = matches.find(hasTool) ?? matches[0];
    if (!match) return;
    this.openCalls.splice(this.openCalls.indexOf(match), 1);
    Object.assign(match.call, refused ? { refused } : { output, failed });
  }

  /** For a loop that ended, as it was meant to, with a call that has no result, such as a hand-over. */
  acceptUnanswered(): void {
    for (const call of this.waiting) call.failed = false;
  }

  private get waiting(): ToolCall[] {
    const latest = new Set(this.steps.at(-1));
    return this.openCalls.map(({ call }) => call).filter((call) => latest.has(call));
  }
}
