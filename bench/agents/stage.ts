import type { ToolCall } from 'nestjs-mnemosyne/agent';
import { answeredTurns } from '../support/recordings.js';
import type { Recording, Recordings } from '../support/recordings.js';
import { sum } from '../support/timing.js';
import { VirtualClock } from '../support/virtual-clock.js';
import type { BenchAgent } from './agent.js';
import type { PromptPart, Script } from './mocks.js';
import { Playback } from './playback.js';

export const DELAYS_MS = { model: 1_000, tool: 100, embedder: 50 };

export const MOST_STEPS = 100;

/** The recordings have no system prompt. This stands for it and for the tools' definitions. */
export const SYSTEM = 'Help the customer, as the policy says. '.repeat(400).slice(0, 12_000);

const newTally = () => ({
  waitedMs: 0,
  turns: 0,
  /** From a turn's start to its first call of the model or a tool, and from its answer to its end. */
  beforeMs: 0,
  afterMs: 0,
  modelCalls: 0,
  toolCalls: 0,
  embedderCalls: 0,
  inputCharacters: 0,
  /** Model calls that were given something from memory. */
  reminded: 0,
});

export type Tally = ReturnType<typeof newTally>;

/** The model, the tools and the embedder that all agents share, with their delays and counts. */
export class Stage {
  private readonly clock = new VirtualClock();
  private tally = newTally();
  private playback!: Playback;
  private recalled: string | undefined;
  private firstCallAt: number | undefined;
  private answeredAt = NaN;

  constructor(
    readonly file: Recordings,
    private readonly vectorsOf: (texts: string[]) => Promise<number[][]>,
  ) {}

  readonly respond: Script = async (prompt) => {
    this.firstCallAt ??= this.clock.now();
    this.countInput(prompt);
    const reply = this.playback.respond(prompt);
    await this.clock.sleep(DELAYS_MS.model);
    this.answeredAt = this.clock.now();
    return reply;
  };

  async execute(id: string, call: ToolCall): Promise<string> {
    this.firstCallAt ??= this.clock.now();
    this.tally.toolCalls++;
    const result = this.playback.execute(id, call);
    await this.clock.sleep(DELAYS_MS.tool);
    return result;
  }

  readonly embed = async (texts: string[]): Promise<number[][]> => {
    this.tally.embedderCalls++;
    const vectors = await this.clock.stopFor(() => this.vectorsOf(texts));
    await this.clock.sleep(DELAYS_MS.embedder);
    return vectors;
  };

  /** The user waits from each message until the agent's call returns. */
  async replay(agent: BenchAgent, recording: Recording): Promise<Tally> {
    const tally = (this.tally = newTally());
    this.playback = new Playback(this.file, recording);
    this.recalled = agent.recalled;
    const say = agent.open(recording);
    for (const turn of answeredTurns(recording)) {
      const answer = this.playback.beginTurn(turn);
      this.firstCallAt = undefined;
      const began = this.clock.now();
      const said = await say(turn.question);
      const ended = this.clock.now();
      if (said !== answer) throw new Error(`${agent.name} left the script of ${recording.place}.`);
      tally.turns++;
      tally.waitedMs += ended - began;
      tally.beforeMs += this.firstCallAt! - began;
      tally.afterMs += ended - this.answeredAt;
      await agent.settled?.();
    }
    this.tally = newTally();
    return tally;
  }

  private countInput(prompt: PromptPart[]): void {
    const { tally, recalled } = this;
    tally.modelCalls++;
    tally.inputCharacters += sum(prompt.map(({ text }) => text.length));
    if (recalled && prompt.some(({ text }) => text.includes(recalled))) tally.reminded++;
  }
}
