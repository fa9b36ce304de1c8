/*
 * Everything that needs more of `pg` than it documents: it has no public way to cancel a query, or
 * to tell who else has used a client. test/transactions/pg-internals.test.ts fails if these change.
 */
import { setTimeout as delay } from 'node:timers/promises';
import pg from 'pg';

/** How long a cancelled query gets to end before its socket is closed. */
const GRACE_MS = 2_000;
const REPEAT_MS = 100;

interface CancelConnection extends pg.Connection {
  connect(portOrPath: number | string, host?: string): void;
  cancel(processId: number, secretKey: number): void;
}
type Backend = pg.PoolClient & { processID: number; secretKey: number };

export type SocketFactory = pg.ClientConfig['stream'];

/** pg-native's client has no socket of its own, and sends every parameter as text. */
export function requirePlainPg(client: object): void {
  if ('connection' in client) return;
  throw new TypeError(
    'Mnemosyne does not work with pg-native, which TypeORM picks when it is installed: uninstall ' +
      "it, or set the DataSource option driver: { ...pg, native: null }, with import pg from 'pg'",
  );
}

/** Calls `listener` whenever the server has finished a statement, before the next one is sent. */
export function onStatementEnd(client: pg.PoolClient, listener: () => void): void {
  client.connection.prependListener('readyForQuery', listener);
}

/**
 * Sends PostgreSQL's CancelRequest for whatever `client` is running. It needs no pool connection,
 * and poolers forward it. Resolves when the server has acted, or has had its time to.
 */
function requestCancel(client: pg.PoolClient, stream: SocketFactory): Promise<void> {
  const { host, port, processID, secretKey } = client as Backend;
  const connection = new pg.Connection({ stream }) as CancelConnection;
  const timer = setTimeout(() => connection.stream.destroy(), GRACE_MS);
  // Paused, or pg could finish this query and send the host's next, which the cancel would hit.
  client.connection.stream.pause();

  return new Promise((resolve) => {
    // The query's own outcome tells the caller what happened; 'end' follows an error too.
    connection.on('error', () => undefined);
    connection.once('connect', () => connection.cancel(processID, secretKey));
    connection.once('end', () => {
      clearTimeout(timer);
      client.connection.stream.resume();
      resolve();
    });
    if (host.startsWith('/')) connection.connect(`${host}/.s.PGSQL.${port}`);
    else connection.connect(port, host);
  });
}

/** Stops the query that `client` is running. When it resolves, no cancel is still on its way. */
export async function stopQuery(
  client: pg.PoolClient,
  query: Promise<unknown>,
  { stream, waitFirst }: { stream: SocketFactory; waitFirst: boolean },
): Promise<void> {
  const cut = setTimeout(() => client.connection.stream.destroy(), GRACE_MS);
  const ended = Promise.allSettled([query]).then(() => clearTimeout(cut));
  const stillRuns = () => Promise.race([ended, delay(REPEAT_MS, true, { ref: false })]);
  if (waitFirst && !(await stillRuns())) return;
  // The server ignores a request that overtakes its query.
  do await requestCancel(client, stream);
  while (await stillRuns());
}
