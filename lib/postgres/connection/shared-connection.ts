import type pg from 'pg';
import { onStatementEnd } from './pg-internals.js';
import { Semaphore } from '../../store/semaphore.js';

const connections = new WeakMap<pg.PoolClient, SharedConnection>();

/** What all our sessions on a connection that the host also uses have in common. */
export class SharedConnection {
  /** Our statements go one at a time, so that a time-out or an abort stops only its own. */
  readonly turns = new Semaphore(1);
  /** How many statements have ended on it, whoever sent them, leaving out reads of ours. */
  statements = 0;

  private constructor(client: pg.PoolClient) {
    onStatementEnd(client, () => this.statements++);
  }

  static of(client: pg.PoolClient): SharedConnection {
    if (!connections.has(client)) connections.set(client, new SharedConnection(client));
    return connections.get(client)!;
  }
}
