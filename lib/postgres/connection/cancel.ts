import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';
import type { PoolClient } from 'pg';

/** How long an interrupted query gets to wind down before its socket is cut. */
const GRACE_MS = 2_000;
const REPEAT_MS = 100;

/** Members that pg has had since 8.0, and that its typings leave out. */
interface CancelConnection extends pg.Connection {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processId: number, secretKey: number): void;
}
type Backend = PoolClient & { processID: number; secretKey: number };

/**
 * Sends PostgreSQL's CancelRequest for whatever `client` is running. It needs no pool connection,
 * and poolers forward it. Resolves when the server has acted, or has had its time to.
 */
function requestCancel(client: PoolClient, stream: pg.ClientConfig['stream']): Promise<void> {
  const { host, port, processID, secretKey } = client as Backend;
  const connection = new pg.Connection({ stream }) as CancelConnection;
  const timer = setTimeout(() => connection.stream.destroy(), GRACE_MS);

  return new Promise((resolve) => {
    // The query's own outcome tells the caller what happened; 'end' follows an error too.
    connection.on('error', () => undefined);
    connection.once('connect', () => connection.cancel(processID, secretKey));
    connection.once('end', () => {
      clearTimeout(timer);
      resolve();
    });
    if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
    else connection.connect(port, host);
  });
}

/** Stops the query that `client` is running. When it resolves, no cancel is still on its way. */
export async function stopQuery(
  client: PoolClient,
  query: Promise<unknown>,
  stream: pg.ClientConfig['stream'],
): Promise<void> {
  const cut = setTimeout(() => client.connection.stream.destroy(), GRACE_MS);
  const ended = Promise.allSettled([query]).then(() => clearTimeout(cut));
  // The server ignores a request that overtakes its query.
  do await requestCancel(client, stream);
  while (await Promise.race([ended, delay(REPEAT_MS, true, { ref: false })]));
}
