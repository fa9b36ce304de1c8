import type { ToolCall } from './transcript.js';

/** Pairs the tool calls in a list of messages with their results. */
export class TranscriptBuilder {
  readonly steps: ToolCall[][] = [];
  private readonly unanswered = new Map<string, ToolCall>();

  /** Whether a call still waits for its result, or for a person's approval. */
  get isWaiting(): boolean {
    return this.unanswered.size > 0;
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

  /** For a loop that ended, as it was meant to, with a call that has no result. */
  acceptUnanswered(): void {
    for (const call of this.unanswered.values()) call.failed = false;
  }

  addResult(id: string, result: { output: unknown; failed: boolean }): void {
    Object.assign(this.unanswered.get(id) ?? {}, result);
    this.unanswered.delete(id);
  }
}
