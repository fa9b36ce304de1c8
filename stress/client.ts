import { setImmediate, setTimeout as delay } from 'node:timers/promises';
import { MnemosyneException } from 'nestjs-mnemosyne';
import type { CaptureOptions, Result } from 'nestjs-mnemosyne';
import { seededRandom } from '../test/support/fixtures.js';
import type { App } from './app.js';
import { SCOPES } from './setting.js';
import type { Assignment, Event, LedgerEntry, Report } from './setting.js';
import { Tally } from './tally.js';

const RETRY_MS = 100;
const RECENT = 12;
/** An operation that takes longer is named, since it may be why the run never ends. */
const SLOW_MS = 30_000;

export type Call<T> = (options: CaptureOptions) => Promise<Result<T>>;

/** How a call shares the host's transaction. */
interface Sharing {
  /** Keeps the transaction open for so long after the call. */
  holdMs?: number;
  /** For a call that rolls back to a savepoint, beside which no other statement may run. */
  hostFirst?: boolean;
}

/** The latest ids in each scope. Few enough that clients collide on them. */
export class RecentIds {
  private readonly byScope = new Map<string, string[]>();

  add(scope: string, id: string): void {
    this.byScope.set(scope, [...new Set([id, ...this.in(scope)])].slice(0, RECENT));
  }

  in(scope: string): string[] {
    return this.byScope.get(scope) ?? [];
  }
}

/** One caller, which retries each call until the store has answered it. */
export class Client {
  /** Nobody else judges these, so the last acknowledged verdict is the one that must stand. */
  readonly ownRuns = new RecentIds();
  readonly random: () => number;
  readonly folder: string;
  scope = '';
  era = 0;
  private tokens = 0;
  private report: Report = { answers: [], events: [] };

  constructor(
    readonly app: App,
    readonly reasonlets: RecentIds,
    readonly number: number,
    { seed, folder }: Assignment,
  ) {
    this.random = seededRandom(`${seed} ${number}`);
    this.folder = folder;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[Math.floor(this.random() * choices.length)]!;
  }

  chance(probability: number): boolean {
    return this.random() < probability;
  }

  token(): string {
    return `${this.scope}/${this.number}/${this.tokens++}`;
  }

  acknowledge(entry: Omit<LedgerEntry, 'scope'>): void {
    process.send!({ scope: this.scope, ...entry });
  }

  answered(answer: string): void {
    this.report.answers.push(answer);
  }

  saw(event: Event): void {
    this.report.events.push(event);
  }

  async perform(operation: string, era: number, work: (client: Client) => Promise<unknown>) {
    this.scope = this.pick(SCOPES);
    this.era = era;
    this.report = { answers: [], events: [] };
    const warning = setTimeout(
      () => console.error(`slow        ${operation}: ${new Tally().add(this.report.answers)}`),
      SLOW_MS,
    );
    await work(this).catch((error) => (this.report.problem = `${operation} threw ${error}`));
    clearTimeout(warning);
    return this.report;
  }

  /** As `retry`, and now and then in a transaction of the host's. */
  call<T>(call: Call<T>, sharing: Sharing = {}): Promise<T | undefined> {
    const inTransaction = sharing.holdMs || this.chance(0.1);
    return this.retry(() => (inTransaction ? this.transact(call, sharing) : call({})));
  }

  /** Gives the value, or nothing if the store refused for a reason that a race explains. */
  async retry<T>(attempt: () => Promise<Result<T>>): Promise<T | undefined> {
    for (;;) {
      const result = await attempt();
      this.answered(result.ok ? 'ok' : result.error.code);
      if (result.ok) return result.value;

      const { code, message } = result.error;
      if (code === 'NotFound' || code === 'InvalidState') return undefined;
      if (code !== 'Unavailable' && code !== 'Conflict') throw new Error(`${code}: ${message}`);
      await delay(RETRY_MS);
    }
  }

  /**
   * Makes the call in a transaction, beside a statement of the host's.
   * TypeORM throws when its own statements fail. What the store throws is passed on.
   */
  private async transact<T>(call: Call<T>, { holdMs = 0, hostFirst }: Sharing): Promise<Result<T>> {
    const row = this.token();
    let answer: Promise<Result<T>> | undefined;
    try {
      await this.app.dataSource.transaction(async (manager) => {
        const insert = setImmediate().then(() =>
          manager.query('INSERT INTO audit.host_rows VALUES ($1)', [row]),
        );
        if (hostFirst) await insert;
        answer = call({ manager });
        await Promise.allSettled([answer, insert]);
        await Promise.all([answer, insert, delay(holdMs)]);
      });
    } catch {
      await answer;
      return new MnemosyneException('Unavailable', 'the transaction was lost').toResult();
    }
    this.acknowledge({ kind: 'host row', value: row });
    return answer!;
  }
}
