import type { ToolCall, Turn } from './transcript.js';

/** Reads a conversation message by message, and pairs its tool calls with their results. */
export class TranscriptBuilder {
  private readonly history: Turn[] = [];
  private turn: Required<Turn> = { question: '', steps: [], answer: '' };
  private readonly unanswered = new Map<string, ToolCall>();

  /** The user's latest message, and the turns before it. */
  get opening(): { question: string; history: Turn[] } {
    return { question: this.turn.question, history: this.history };
  }

  /** The calls since the user's latest message, so a resumed run has those from before its pause. */
  get steps(): ToolCall[][] {
    return this.turn.steps;
  }

  /** Whether a call of the latest step still waits for its result, or for a person's approval. */
  get isWaiting(): boolean {
    return this.waiting.length > 0;
  }

  addUserMessage(question: string): void {
    if (this.turn.question || this.turn.answer || this.steps.length > 0)
      this.history.push(this.turn);
    this.turn = { question, steps: [], answer: '' };
  }

  addAnswer(text: string): void {
    if (text) this.turn.answer = text;
  }

  addStep(requests: { id: string; tool: string; input: unknown }[]): void {
    const calls = requests.map(({ id, ...request }) => {
      const call = { ...request, failed: true };
      // Some providers number their calls afresh in each response, so the latest use of an id wins.
      this.unanswered.set(id, call);
      return call;
    });
    if (calls.length > 0) this.steps.push(calls);
  }

  addResult(id: string, result: { output?: unknown; failed: boolean }): void {
    Object.assign(this.unanswered.get(id) ?? {}, result);
    this.unanswered.delete(id);
  }

  /** For a loop that ended, as it was meant to, with a call that has no result. */
  acceptUnanswered(): void {
    for (const call of this.waiting) call.failed = false;
  }

  private get waiting(): ToolCall[] {
    return [...this.unanswered.values()].filter((call) => this.steps.at(-1)?.includes(call));
  }
}
