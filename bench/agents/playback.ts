import type { ToolCall, Turn } from 'nestjs-mnemosyne/agent';
import { callsIn, isChanging, signatureOf } from '../support/recordings.js';
import type { Recording, Recordings } from '../support/recordings.js';
import type { PromptPart, Reply } from './mocks.js';

/**
 * Plays the model and the tools of one recorded conversation. The model leaves out a call whose
 * result is in its prompt from a look-up with no change since, and makes a held call again.
 */
export class Playback {
  private readonly toCome: ToolCall[];
  private responses: ToolCall[][] = [];
  private answer = '';
  private calls = 0;
  /** By their ids, the model's calls that have not run yet. */
  private readonly waiting = new Map<string, ToolCall>();
  /** The id of the look-up that stands in for a recorded call. */
  private readonly lookedUp = new Map<ToolCall, string>();

  constructor(
    private readonly file: Recordings,
    recording: Recording,
  ) {
    this.toCome = callsIn(recording);
  }

  /** Gives the answer with which the turn must end. A recording that was cut off gets one too. */
  beginTurn({ steps, answer }: Required<Turn>): string {
    this.responses = steps.filter((calls) => calls.length > 0);
    return (this.answer = answer || 'Goodbye.');
  }

  respond(prompt: PromptPart[]): Reply {
    const isKnown = (call: ToolCall) =>
      this.lookedUp.has(call) &&
      prompt.some(
        ({ resultOf, text }) =>
          resultOf === this.lookedUp.get(call) && text.startsWith(call.output as string),
      );
    let next = [...this.waiting.values()];
    this.waiting.clear();
    while (next.length === 0 && this.responses.length > 0) {
      const recorded = this.responses.shift()!;
      this.toCome.splice(0, recorded.length);
      next = recorded.filter((call) => !isKnown(call));
    }
    const calls = next.map((call) => {
      const id = `call-${this.calls++}`;
      this.waiting.set(id, call);
      return { id, name: call.tool, args: call.input as Record<string, unknown> };
    });
    return { calls, answer: calls.length > 0 ? '' : this.answer };
  }

  execute(id: string, call: ToolCall): string {
    const own = this.waiting.get(id);
    this.waiting.delete(id);
    if (isChanging(call.tool)) this.lookedUp.clear();
    if (own) return own.output as string;

    const same = this.toCome.find((recorded) => signatureOf(recorded) === signatureOf(call));
    if (!same) return this.file.resultOf(call);
    this.lookedUp.set(same, id);
    return same.output as string;
  }
}
