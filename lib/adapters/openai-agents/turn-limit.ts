import { MaxTurnsExceededError } from '@openai/agents';
import type { Agent, RunState } from '@openai/agents';

type State = Pick<RunState<unknown, Agent>, '_maxTurns' | '_currentTurn'>;

const DEFAULT_MAX_TURNS = 10;
const ROOM_FOR_PREFETCH = 10;

/**
 * The SDK counts a round of look-ups as a turn, and its limit cannot change in mid-run. So it is given
 * a higher one, and the host's is enforced here.
 */
export class TurnLimit {
  private turns = 0;
  private rounds = 0;

  private constructor(
    readonly ofHost: number,
    private readonly resumed: State | undefined,
  ) {}

  /** Gives nothing if the host has turned the limit off. */
  static of(maxTurns: number | null | undefined, resumed: State | undefined) {
    const inherited = resumed ? resumed._maxTurns : DEFAULT_MAX_TURNS;
    const limit = maxTurns === undefined ? inherited : maxTurns;
    return limit === null ? undefined : new TurnLimit(limit, resumed);
  }

  get forSdk(): number {
    return this.ofHost + ROOM_FOR_PREFETCH;
  }

  beginTurn(): void {
    this.turns = this.resumed?._currentTurn ?? this.turns + 1;
    if (this.turns - this.rounds <= this.ofHost) return;
    throw new MaxTurnsExceededError(`Max turns (${this.ofHost}) exceeded`);
  }

  notePrefetch(): void {
    this.rounds++;
  }

  /** A state that is resumed has to have as many turns left as the host's limit allows. */
  restore(state: State | undefined): void {
    if (state) state._maxTurns = this.ofHost + this.rounds;
  }
}
