import { once } from 'node:events';
import type pg from 'pg';
import { waitFor } from '../../store/deadline.js';
import type { Deadline } from '../../store/deadline.js';

export type Querier = Pick<pg.PoolClient, 'query'>;

/** A member that pg has had since 8.0, and that its typings leave out. */
type Client = pg.PoolClient & { readyForQuery: boolean };

const lines = new WeakMap<pg.PoolClient, Line>();

/**
 * Whoever waits for a connection that we share with the host. For as long as anyone does, it
 * stands in for the client's `query`, so that the host's own statements wait in it too.
 */
class Line {
  readonly direct: Querier;
  private last: Promise<unknown> = Promise.resolve();
  private readonly shadowed: PropertyDescriptor | undefined;

  constructor(private readonly client: pg.PoolClient) {
    const query = client.query.bind(client);
    this.direct = { query };
    this.shadowed = Object.getOwnPropertyDescriptor(client, 'query');
    const held = (...args: [Partial<pg.Submittable>?]): unknown => {
      const result = this.join((ahead) =>
        ahead.then((): unknown => Reflect.apply(query, client, args)),
      );
      // For a cursor or a stream, pg gives back the object itself.
      return args[0]?.submit ? args[0] : result;
    };
    client.query = held as Querier['query'];
    lines.set(client, this);
  }

  join<T>(enter: (ahead: Promise<unknown>) => Promise<T>): Promise<T> {
    const turn = enter(this.last);
    const last: Promise<void> = Promise.allSettled([this.last, turn]).then(() => {
      if (this.last === last) this.dissolve();
    });
    this.last = last;
    return turn;
  }

  private dissolve(): void {
    lines.delete(this.client);
    if (this.shadowed) Object.defineProperty(this.client, 'query', this.shadowed);
    else Reflect.deleteProperty(this.client, 'query');
  }
}

/**
 * Runs `work` alone on a manager's connection. A statement that slipped in beside it would be
 * undone by its rollback to a savepoint, or hit by its cancel request.
 */
export function inTurn<T>(
  client: pg.PoolClient,
  deadline: Deadline,
  requireOpen: () => void,
  work: (direct: Querier) => Promise<T>,
): Promise<T> {
  async function idle(): Promise<void> {
    requireOpen();
    // It rejects if the connection is lost, which `requireOpen` then reports.
    if (!(client as Client).readyForQuery) await once(client, 'drain').catch(() => undefined);
    requireOpen();
  }

  deadline.signal?.throwIfAborted();
  const line = lines.get(client) ?? new Line(client);
  return line.join(async (ahead) => {
    await waitFor(ahead.then(idle), deadline, "turn on the manager's connection");
    return work(line.direct);
  });
}
