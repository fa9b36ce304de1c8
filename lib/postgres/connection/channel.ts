import type pg from 'pg';
import type { EntityManager } from 'typeorm';
import { watch } from '../../store/deadline.js';
import type { Deadline } from '../../store/deadline.js';
import { poolOptions, requireOpen } from './borrow.js';
import { abortsTransaction, breaksConnection, reportedFailure, translateError } from './errors.js';
import { stopQuery } from './pg-internals.js';
import { SharedConnection } from './shared-connection.js';
import { Statement } from './statement.js';

/** Every value we select is JSON, whatever type parsers the host has registered. */
const AS_JSON = { getTypeParser: () => JSON.parse } as pg.CustomTypesConfig;

/** Several statements in one text give a list of results, which has no rows. */
const firstValue = ({ rows }: Partial<pg.QueryResult<unknown[]>>) => rows?.[0]?.[0];

export interface Query {
  text: string;
  values?: unknown[];
  /** It runs in the host's transaction with no savepoint, and reports a failure as its value. */
  wrapped?: boolean;
  /** It changes nothing, so another session's rollback would take nothing from it. */
  reads?: boolean;
  /** Called just before it goes to the server. */
  onSent?: () => void;
}

/**
 * Sends statements over one connection, under a deadline. It talks to `pg` directly, because
 * TypeORM's logs and errors carry parameter values.
 */
export class Channel {
  /** The connection must not go back to the pool. */
  discard = false;
  /** Given when the connection is a query runner's, which the host may be using too. */
  private readonly shared: SharedConnection | undefined;
  private ownStatements = 0;
  // Without a listener, a connection that dies between two queries would crash the process.
  private readonly onConnectionError = () => (this.discard = true);

  constructor(
    private readonly client: pg.PoolClient,
    private readonly manager: EntityManager,
  ) {
    // TypeORM listens on a query runner's, which any number of sessions may share.
    if (manager.queryRunner) this.shared = SharedConnection.of(client);
    else client.on('error', this.onConnectionError);
  }

  /** How many statements others have run on the connection. It is exact in `onSent`. */
  get othersStatements(): number {
    return this.shared ? this.shared.statements - this.ownStatements : 0;
  }

  /** Gives the query's first value, which must be JSON. */
  async send(query: Query, deadline: Deadline): Promise<unknown> {
    return firstValue(await this.sendForRows(query, deadline, true));
  }

  sendForRows(query: Query, deadline: Deadline, asJson = false): Promise<pg.QueryResult> {
    const exchange = () => this.exchange(query, deadline, asJson);
    return (
      this.shared?.turns.run(deadline, "turn on the manager's connection", exchange) ?? exchange()
    );
  }

  /**
   * Ends the host's transaction so that its commit fails. PostgreSQL would answer the commit of an
   * aborted transaction with a rollback and no error, and TypeORM would report success.
   */
  failHostTransaction(): void {
    void this.client.end();
  }

  detach(): void {
    this.client.off('error', this.onConnectionError);
  }

  private async exchange(query: Query, deadline: Deadline, asJson: boolean) {
    const { client, manager, shared } = this;
    const { text, values, wrapped = false, reads, onSent } = query;
    deadline.signal?.throwIfAborted();
    if (manager.queryRunner) requireOpen(manager.queryRunner);

    const config = asJson ? { text, values, rowMode: 'array', types: AS_JSON } : { text, values };
    const statement = new Statement(client, config, () => {
      onSent?.();
      if (shared && reads) shared.statements--;
      else this.ownStatements++;
    });
    let interruption: { reason: Error; over?: Promise<void> } | undefined;
    const stopWatching = watch(deadline, 'answer from the database', (reason) => {
      this.discard = true;
      interruption = { reason };
      if (!statement.sent) return statement.withdraw(reason);
      // A wrapped statement can catch a cancel only once it is under way, so it gets time for that.
      const how = { stream: poolOptions(manager.connection).stream, waitFirst: wrapped };
      interruption.over = stopQuery(client, statement.result, how);
    });

    let failure: unknown;
    try {
      const result = await statement.result;
      failure = wrapped && reportedFailure(firstValue(result));
      if (!failure) return result;
    } catch (error) {
      failure = error;
      this.discard ||= breaksConnection(error);
      if (wrapped && abortsTransaction(error)) this.failHostTransaction();
    } finally {
      stopWatching();
      // A cancel that is still on its way would hit the connection's next query.
      if (interruption) await interruption.over;
    }
    throw interruption?.reason ?? translateError(failure);
  }
}
