import pg from 'pg';
import type { PoolClient } from 'pg';

/** Members that pg has had since 8.0, and that its typings leave out. */
interface CancelConnection extends pg.Connection {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processId: number, secretKey: number): void;
}
type Backend = PoolClient & { processID: number; secretKey: number };

/**
 * Sends PostgreSQL's CancelRequest for whatever `client` is running. It needs no pool connection,
 * and poolers forward it. Resolves when the server has acted, or after `patienceMs`.
 */
export function cancelQuery(
  client: PoolClient,
  stream: pg.ClientConfig['stream'],
  patienceMs: number,
): Promise<void> {
  const { host, port, processID, secretKey } = client as Backend;
  const connection = new pg.Connection({ stream }) as CancelConnection;
  const timer = setTimeout(() => connection.stream.destroy(), patienceMs);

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
