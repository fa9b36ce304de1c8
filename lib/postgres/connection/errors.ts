import type { DatabaseError } from 'pg';
import { misconfigured, MnemosyneException } from '../../model/result.js';
import type { ErrorCode, ErrorDetail } from '../../model/result.js';
import { isLostWorker, isShardMove } from './citus-errors.js';

export const NOT_MIGRATED = 'schema not migrated: call MnemosyneMigrator.migrate()';
/** It is raised as `Unavailable`, since it must reach releases that know no later SQLSTATE. */
export const TOO_OLD = 'this release of nestjs-mnemosyne is too old for this database: upgrade it';

/** The SQLSTATEs with which our own routines report an expected failure. */
export const RAISED_STATES = {
  Validation: 'MN001',
  NotFound: 'MN002',
  InvalidState: 'MN003',
  Unavailable: 'MN004',
  Misconfigured: 'MN006',
  Unsupported: 'MN008',
} as const;

/** The SQLSTATE of {@link ErasedSince}. Its message holds the two times, and no other number. */
export const ERASED_STATE = 'MN005';

/** The SQLSTATE of a write that was made against what a person saw, which has changed since. */
export const STALE_STATE = 'MN007';

/** The key under which a routine's wrapper returns the error that it caught. */
export const FAILURE_KEY = 'mnemosyne_failure';

/** 34000 is an export's cursor that stayed behind, when Citus moved its scope to another worker. */
const CONFLICT = /^(40001|40P01|55P03|23503|34000)$/;
const CONNECTION_UNUSABLE = /^(08|57P|25006)/;
const OVERLOADED = /^(53|57014)/;
const MISSING_ROUTINE = /^(3F000|42883)$/;
/** Classes whose messages name objects. Others, such as 22 and P0, may quote a value. */
const VALUE_FREE_MESSAGE = /^(0A|23|25|28|3B|3D|3F|42|54|55)/;

/** A database error that is no expected failure, without the values that the original holds. */
export class UnexpectedDatabaseError extends Error {
  override readonly name = 'UnexpectedDatabaseError';

  constructor(
    readonly sqlState: string,
    serverMessage: string,
  ) {
    const reason = VALUE_FREE_MESSAGE.test(sqlState) ? serverMessage : 'see the server log';
    super(`PostgreSQL error ${sqlState}: ${reason}`);
  }
}

/** The function is not installed, or has other parameters. */
export class MissingRoutine extends MnemosyneException {
  constructor(detail?: ErrorDetail) {
    super('Unavailable', NOT_MIGRATED, detail);
  }
}

/** A capture that began before an erase of its subject or scope. The times are the server's. */
export class ErasedSince extends MnemosyneException {
  constructor(
    readonly erasedAtMs: number,
    readonly refusedAtMs: number,
  ) {
    super('InvalidState', 'the subject or its scope was erased after this capture began');
  }
}

/** Our own short lock time-out ran out, and the call is to be tried again. Callers never see it. */
export class LockTimeout extends Error {}

export function isLockNotAvailable(error: unknown): boolean {
  return error instanceof MnemosyneException && error.detail?.sqlState === '55P03';
}

/** The error that a routine's wrapper caught, in the shape that pg gives one. */
export function reportedFailure(value: unknown): object | undefined {
  const failure = (value as { [FAILURE_KEY]?: object } | null | undefined)?.[FAILURE_KEY];
  return failure && { ...failure, severity: 'ERROR', reported: true };
}

/** Whether this error is what aborted the transaction, on a connection that lives on. */
export function abortsTransaction(error: unknown): boolean {
  return fromServer(error) && error.severity !== 'FATAL' && error.code !== '25P02';
}

function fromServer(error: unknown): error is DatabaseError & { code: string } {
  const { severity, code } = error as Partial<DatabaseError>;
  return severity !== undefined && code !== undefined;
}

/** Whether the connection must be dropped. After 25006 it may lead to a demoted primary. */
export function breaksConnection(error: unknown): boolean {
  return !fromServer(error) || error.severity === 'FATAL' || CONNECTION_UNUSABLE.test(error.code);
}

/** Maps what the driver threw. The original is never attached: its fields hold row values. */
export function translateError(error: unknown): Error {
  if (!fromServer(error)) {
    const { message, code } = error as NodeJS.ErrnoException;
    // A socket error's message holds the server's address, and this one may reach HTTP clients.
    return new MnemosyneException('Unavailable', `database unreachable: ${code ?? message}`);
  }

  const { code: sqlState, message: serverMessage } = error;
  if (sqlState === ERASED_STATE) {
    const [erasedAtMs, refusedAtMs] = serverMessage.match(/[\d.]+/g)!.map(Number);
    return new ErasedSince(erasedAtMs!, refusedAtMs!);
  }
  if (sqlState === RAISED_STATES.Misconfigured || serverMessage === TOO_OLD) {
    return misconfigured(serverMessage);
  }
  if (sqlState === STALE_STATE) {
    return new MnemosyneException('InvalidState', serverMessage, { stale: true });
  }
  const raised = Object.entries(RAISED_STATES).find(([, state]) => state === sqlState);
  if (raised) return new MnemosyneException(raised[0] as ErrorCode, serverMessage);

  const detail = { sqlState, serverMessage };
  if (CONFLICT.test(sqlState) || isShardMove(serverMessage)) {
    return new MnemosyneException('Conflict', 'lost to a concurrent transaction; retry', detail);
  }
  const isOutage = CONNECTION_UNUSABLE.test(sqlState) || isLostWorker(serverMessage);
  if (isOutage || OVERLOADED.test(sqlState)) {
    return new MnemosyneException('Unavailable', `database unavailable: ${serverMessage}`, detail);
  }
  // With a context, the missing object is one that an installed routine refers to: a bug.
  if (MISSING_ROUTINE.test(sqlState) && !error.internalQuery && !('reported' in error)) {
    return new MissingRoutine(detail);
  }
  return new UnexpectedDatabaseError(sqlState, serverMessage);
}

const SOCKET_ERROR = /^E(CONN|HOST|NET|TIMEDOUT|PIPE|NOTFOUND|AI_)/;
/** pg gives these no code. */
const CONNECT_ERROR = /^(Connection terminated|timeout exceeded when trying to connect)/;

export function connectionLost(): MnemosyneException {
  return new MnemosyneException('Unavailable', "the manager's connection was lost");
}

/** Maps an outage or a conflict in a statement of the host's. Its other errors stay as they are. */
export function translateHostError(error: unknown): unknown {
  if (typeof error !== 'object' || error === null) return error;
  const { driverError, code, name, message } = error as NodeJS.ErrnoException & {
    driverError?: Error;
  };
  // TypeORM releases a query runner whose connection fails.
  if (name === 'QueryRunnerAlreadyReleasedError') return connectionLost();
  const unreachable = SOCKET_ERROR.test(String(code)) || CONNECT_ERROR.test(message);
  if (!driverError && !fromServer(error) && !unreachable) return error;
  const translated = translateError(driverError ?? error);
  const expected = translated instanceof MnemosyneException;
  return expected && !(translated instanceof MissingRoutine) ? translated : error;
}
